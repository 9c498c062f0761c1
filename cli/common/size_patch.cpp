#include "cli/common/size_patch.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

/// `stated` is what the template has.
nlohmann::ordered_json changed_resources(const kube::Requirements& wanted,
                                         const kube::Allocations& stated) {
  constexpr PerResource<Amount> step{{1}, {1 << 20}};
  nlohmann::ordered_json resources;
  for (const auto resource : all_resources) {
    const auto readable = [&](const kube::ResourceList& list) {
      return sizing::rounded_up(kube::amount_in(list, resource), step[resource]);
    };
    // The pods may have a limit that the template lacks, as from a LimitRange, or the reverse.
    const auto [has_request, has_limit] = stated[resource];
    const auto request = readable(wanted.requests);
    auto limit =
        has_limit.value > 0 && !wanted.limits[resource] ? has_limit : readable(wanted.limits);
    if (limit.value > 0) limit = std::max(limit, request);
    if (request.value <= 0 || (request == has_request && limit == has_limit)) continue;
    resources["requests"][name_of(resource)] = kube::quantity_of(resource, request).str();
    if (limit.value > 0)
      resources["limits"][name_of(resource)] = kube::quantity_of(resource, limit).str();
  }
  return resources;
}

}  // namespace

nlohmann::ordered_json::json_pointer template_pointer(const kube::Kind& kind) {
  return nlohmann::ordered_json::json_pointer{
      &kind == &kube::kinds::cron_job ? "/spec/jobTemplate/spec/template" : "/spec/template"};
}

nlohmann::ordered_json size_patch(const kube::Workload& workload,
                                  std::span<const ContainerPatch> containers) {
  nlohmann::ordered_json pod;
  for (const auto& [name, role, wanted] : containers) {
    if (!workload.sizes.has(name)) continue;
    if (auto resources = changed_resources(wanted, workload.sizes.of(name)); !resources.is_null()) {
      pod[list_of(role)].push_back({{"name", name.view()}, {"resources", std::move(resources)}});
    }
  }
  nlohmann::ordered_json patch;
  if (pod.is_null() || workload.kind == &kube::kinds::job) return patch;
  patch[template_pointer(*workload.kind) / "spec"] = std::move(pod);
  return patch;
}

}  // namespace plumb::cli
