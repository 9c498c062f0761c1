// Which containers and resources are left as they are, and why.

#include <set>

#include "cli/explain/explanation.hpp"
#include "kube/api/pod_patch.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/injected.hpp"
#include "sizing/pod/pod_size.hpp"
#include "sizing/pod/quota.hpp"

namespace plumb::cli::explain {
namespace {

/// Empty if some of it is sized.
std::string_view why_container_is_unsized(const kube::Container& container, const kube::Vpa& vpa) {
  if (container.role == kube::ContainerRole::init) return "init containers are never sized";
  if (vpa.spec.policy_for(container.name).off) return "its container policy has the mode Off";
  const bool is_recommended = kube::find(vpa.recommendation(), container.name) != nullptr;
  // The controller may have been started with --native-sidecars.
  if (!vpa.spec.sizes(container) && !is_recommended)
    return "no container policy names this native sidecar";
  if (container.is_injected) return "a webhook injects it after the VPA's webhook has run";
  return is_recommended || vpa.recommendation().empty() ? "" : "it has no recommendation yet";
}

std::string_view why_resource_is_unsized(const Name& container, Resource resource,
                                         const kube::Vpa& vpa) {
  if (!vpa.spec.policy_for(container).controlled[resource])
    return "controlledResources leaves it out";
  const auto* const entry = kube::find(vpa.recommendation(), container);
  return entry && !entry->target[resource] ? "the recommendation has no target for it" : "";
}

void add_reasons(const kube::Container& container, const kube::Vpa& vpa,
                 std::set<std::string>& reasons) {
  if (const auto why = why_container_is_unsized(container, vpa); !why.empty()) {
    reasons.insert(fmt::format("container {} is not sized: {}", container.name, why));
    return;
  }
  for (const auto resource : all_resources) {
    const auto why = why_resource_is_unsized(container.name, resource, vpa);
    if (why.empty()) continue;
    reasons.insert(fmt::format("the {} of container {} is not sized: {}", name_of(resource),
                               container.name, why));
  }
}

/// Otherwise the condition `SizedForHpa` or `HpaConflict` says so.
void add_reasons_of_unknown_demand(const kube::Pod& pod, const sizing::VpaView& view,
                                   std::set<std::string>& reasons) {
  if (!sizing::fits_to_hpas(view) || sizing::find_condition(view.vpa->status, "SizedForHpa"))
    return;
  for (const auto& entry : view.vpa->recommendation()) {
    if (!entry.target.cpu ||
        !sizing::hpa_rule_for(view, pod, entry.container, Resource::cpu).divides_by_request) {
      continue;
    }
    reasons.insert(fmt::format(
        "an HPA scales on the CPU utilization of container {}, and the recommender has not worked "
        "out a request for that. Only Plumb's recommender does, if it may read HPAs",
        entry.container));
  }
}

/// Empty if the webhook would size one more pod like this.
std::string why_new_pod_is_unsized(const kube::Pod& pod, const Inputs& inputs) {
  const auto& vpa = *inputs.view->vpa;
  const auto& limits = *inputs.view->limits;
  const auto size =
      sizing::size_pod(pod, vpa.spec, vpa.recommendation(), limits,
                       sizing::FloorFinder{*inputs.view, inputs.now}.for_running_pod(pod));
  auto changes = size.changes();
  const auto violation =
      size.violation ? size.violation : sizing::drop_injected(pod, changes, limits);
  if (violation) return describe(*violation);
  const auto excess = sizing::QuotaAccount{inputs.quotas}.check_new(pod, changes);
  return excess ? describe(*excess) : "";
}

}  // namespace

void add_unsized_notes(const Inputs& inputs, std::vector<Note>& notes) {
  const auto& view = *inputs.view;
  std::set<std::string> reasons;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (pod.has_finished()) return;
    if (pod.containers.size() > kube::most_containers) {
      reasons.insert(
          fmt::format("a pod with more than {} containers is not sized", kube::most_containers));
      return;
    }
    for (const auto& container : pod.containers) add_reasons(container, *view.vpa, reasons);
  });
  if (view.newest_pod()) add_reasons_of_unknown_demand(*view.newest_pod(), view, reasons);
  // In the modes that update pods, a hold reports this instead.
  if (view.vpa->spec.mode() == kube::UpdateMode::initial && view.newest_pod()) {
    const auto why = why_new_pod_is_unsized(*view.newest_pod(), inputs);
    if (!why.empty()) reasons.insert("a new pod would not be sized: " + why);
  }
  for (const auto& reason : reasons) notes.push_back({"NotSized", reason});
}

}  // namespace plumb::cli::explain
