#include "cli/export/workload.hpp"

#include "cli/common/size_patch.hpp"
#include "cli/export/exported_size.hpp"
#include "cli/export/yaml_splices.hpp"
#include "kube/base/json.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli::exporting {
namespace {

std::string release_in(const kube::Json& metadata) {
  const auto labels = metadata["labels"];
  for (const auto& name : {metadata["annotations"]["meta.helm.sh/release-name"],
                           labels["app.kubernetes.io/instance"], labels["release"]}) {
    if (name) return name.str();
  }
  return {};
}

kube::Sizes controlled_part(const kube::Sizes& sizes, const kube::Pod& pod,
                            const kube::VpaSpec& spec) {
  kube::Sizes controlled;
  for (const auto& container : pod.containers) {
    const auto& policy = spec.policy_for(container.name);
    if (!spec.sizes(container) || policy.off) continue;
    auto size = sizes.of(container.name);
    for (const auto resource : all_resources) {
      auto& one = size[resource];
      if (policy.requests_only || one.limit >= sizing::no_limit[resource]) one.limit = {};
      if (!policy.controlled[resource] || one.request.value <= 0) one = {};
    }
    controlled.raise(container.name, size);
  }
  return controlled;
}

}  // namespace

void LiveObjects::note(const kube::Kind& kind, const kube::Object& object, const kube::Json& json) {
  if (const auto* const hpa = std::get_if<kube::HpaPtr>(&object))
    hpa_metrics[(*hpa)->meta.key] = Tree::parse(json["spec"]["metrics"].dump());
  const auto* const workload = std::get_if<kube::WorkloadPtr>(&object);
  if (!workload || (*workload)->controller) return;
  auto pod = json;
  for (const auto& key : path_of(template_pointer(kind))) pod = pod[key];
  templates[{(*workload)->meta.key.ns, (*workload)->ref()}] = {kube::decode_pod(pod),
                                                               release_in(json["metadata"])};
}

Result<Workload> workload_of(const Subject& subject, const LiveObjects& live, Time now) {
  const auto& view = *subject.view;
  const auto& [spec, owner] = std::tie(view.vpa->spec, view.template_owner);
  if (!view.problem.empty()) return fail("{}", view.problem);
  if (!view.outranked_by.empty()) return fail("the VPA {} sizes its pods", view.outranked_by);
  if (!owner || owner->ref() != spec.target) return fail("Plumb does not know its pod template");
  if (owner->controller) return fail("{} writes its template", *owner->controller);
  if (owner->kind == &kube::kinds::job) return fail("the template of a Job cannot be changed");
  if (is_untried(subject)) {
    if (view.vpa->recommendation().empty()) return fail("it has no recommendation yet");
    if (!has_enough_history(view, now)) return fail("it does not have enough history yet");
    if (!view.newest_pod()) return fail("it has no pods");
  }
  const auto& own = live.templates.at({owner->meta.key.ns, owner->ref()});
  auto sizes = controlled_part(sizes_to_export(subject, now), own.pod, spec);
  if (sizes.empty()) return fail("Plumb has no size for any of its containers");
  const bool is_pinned = view.pin_at(now) && !is_untried(subject);
  return Workload{subject.view, own, std::move(sizes), is_untried(subject), is_pinned};
}

}  // namespace plumb::cli::exporting
