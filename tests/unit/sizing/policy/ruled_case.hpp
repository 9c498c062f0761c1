#pragma once

#include "sizing/admission/admission.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "tests/unit/sizing/history_case.hpp"
#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::objects {

/// A pod under a VPA that has limit rules and rounding, and no wait before a decrease.
struct RuledCase {
  RuledCase(const PodCase& given, std::string_view rules) : pod(given.pod) {
    view = resolved_view(
        {.annotations = {{"plumb.vpa/limits", rules}, {"plumb.vpa/round-memory", "true"}},
         .spec = given.spec,
         .status = {given.recommendation}},
        {.decreases = {0s, 0s}});
    view.limits = shared(given.limits);
  }

  /// As the webhook leaves it.
  kube::Pod admitted(const sizing::QuotaAccount& quotas = {}) const {
    const auto verdict = sizing::admit_pod(pod, *view.vpa, *view.limits, {}, quotas, {}, {},
                                           sizing::FloorFinder{view, new_year}.for_new_pod(pod));
    const auto& patch = std::get<kube::PodPatch>(verdict.action);
    auto sized = with_changes(pod, patch.changes);
    for (const auto& [index, removed] : patch.removals) {
      for (const auto resource : all_resources) {
        if (removed.limits[resource]) sized.containers.edit()[index].spec.limits[resource].reset();
      }
    }
    return sized;
  }

  sizing::PodSize size_of_running(kube::Pod running) const {
    running.node = Name{"node"};
    for (std::size_t index = 0; index < pod.containers.size(); ++index)
      running.containers.edit()[index].original = kube::allocations_of(pod.containers[index].spec);
    return sizing::size_pod(running, view.vpa->spec, view.vpa->recommendation(), *view.limits,
                            sizing::FloorFinder{view, new_year}.for_running_pod(running));
  }

  kube::Pod pod;
  sizing::VpaView view;
};

}  // namespace plumb::objects
