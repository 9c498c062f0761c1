// How the size of one covered workload would change.

#include "cli/common/model_pod.hpp"
#include "cli/common/recommended_view.hpp"
#include "cli/plan/preview.hpp"
#include "kube/base/json.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/pod/limit_removal.hpp"

namespace plumb::cli::plan {
namespace {

/// The view once the policy's VPA is stored, and has its recommendation.
sizing::VpaView view_with_vpa(const sizing::Enrolment& enrolment, sizing::Inventory& inventory,
                              const sizing::RecommenderRules& rules, Time now) {
  auto vpa = kube::decode(kube::encode_policy_vpa(*enrolment.wanted), kube::decode_vpa).value();
  if (const auto& stored = enrolment.entry.from_policy) {
    vpa.meta = stored->meta;
    // The inventory would ignore a version that it has.
    vpa.meta.version = "preview";
    vpa.status = stored->status;
  }
  if (vpa.spec.mode() == kube::UpdateMode::off) vpa.spec.stated_mode = kube::UpdateMode::initial;
  inventory.apply(kube::kinds::vpa, {std::make_shared<const kube::Vpa>(vpa)});
  const auto view = inventory.view(vpa.meta.key);

  sizing::VpaRecommender recommender{rules};
  recommender.observe(view, {}, now);
  for (const auto& stored : view->checkpoints) recommender.note_stored(stored->container, stored);
  return with_own_recommendation(recommender);
}

void overwrite(kube::ResourceList& list, const kube::ResourceList& changed) {
  for (const auto resource : all_resources) {
    if (changed[resource]) list[resource] = changed[resource];
  }
}

}  // namespace

void preview_sizes(WorkloadPreview& workload, sizing::Inventory& inventory,
                   const sizing::RecommenderRules& rules, Time now) {
  const auto view = view_with_vpa(workload.enrolment, inventory, rules, now);
  const auto& vpa = *view.vpa;
  auto& containers = workload.containers;
  auto pod = model_pod(view);
  // This leaves out the template's init containers.
  if (!view.newest_pod()) {
    std::erase_if(pod.containers.edit(), [&](const kube::Container& one) {
      return !kube::find(vpa.recommendation(), one.name);
    });
  }
  if (pod.containers.empty()) {
    for (const auto& entry : vpa.recommendation())
      containers.push_back({entry.container, true, {}, {entry.target}});
    return;
  }

  for (const auto& container : pod.containers) {
    containers.push_back({container.name,
                          kube::find(vpa.recommendation(), container.name) != nullptr,
                          container.spec, container.spec});
  }
  const auto floors = sizing::FloorFinder{view, now}.for_new_pod(pod, {.skips_waiting = true});
  const auto size = sizing::size_pod(pod, vpa.spec, vpa.recommendation(), *view.limits, floors);
  if (size.violation) workload.problem = describe(*size.violation);
  for (const auto& [index, changed] : size.changes()) {
    overwrite(containers[index].wanted.requests, changed.requests);
    overwrite(containers[index].wanted.limits, changed.limits);
  }
  const sizing::QuotaAccount quotas{inventory.quotas_in(view.key().ns)};
  if (const auto excess = quotas.check_replacement(pod, size.changes()))
    workload.problem = describe(*excess);
  for (const auto& [index, removed] : sizing::limits_to_remove(pod, vpa.spec, floors, quotas)) {
    for (const auto resource : all_resources) {
      if (removed.limits[resource]) containers[index].wanted.limits[resource].reset();
    }
  }
  std::erase_if(containers,
                [&](const ContainerPreview& one) { return !vpa.spec.sizes(*pod.find(one.name)); });
}

}  // namespace plumb::cli::plan
