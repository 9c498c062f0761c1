#include "sizing/update/previous_size_fallback.hpp"

#include <algorithm>

#include "sizing/decrease/floor_finder.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/pod/previous_size.hpp"

namespace plumb::sizing {
namespace {

PreviousSize size_had_by(const kube::Pod& pod) {
  PreviousSize size;
  for (const auto& container : pod.containers) {
    if (container.role != kube::ContainerRole::init)
      size.requests[container.name] = container.current().requests;
  }
  return size;
}

bool exceeds(const kube::Pod& pod, const PreviousSize& size) {
  return std::ranges::any_of(pod.containers, [&](const kube::Container& container) {
    const auto had = size.requests.find(container.name);
    return had != size.requests.end() && std::ranges::any_of(all_resources, [&](Resource resource) {
             return container.current().requests[resource] > had->second[resource];
           });
  });
}

bool has_unproven_size(const kube::Pod& pod, const VpaView& view) {
  const auto* const record = view.sizes.get();
  return record && ((record->trial && is_trial_pod(pod, *record->trial)) ||
                    (record->rollback && needs_restoring(pod, *record->rollback)));
}

/// From the status, else from the pod that it replaces, else from a sibling that has a node.
std::optional<PreviousSize> smaller_size_for(const kube::Pod& pod, const PodGroup& group,
                                             const VpaView& view, const Replacements& replacements,
                                             const std::optional<PreviousSizeRecord>& stored) {
  if (stored && exceeds(pod, stored->size)) return stored->size;
  const auto has_it = [&](const kube::Pod& other) {
    return exceeds(pod, size_had_by(other)) && !has_unproven_size(other, view);
  };
  const auto* const evicted = replacements.evicted_for(pod);
  if (evicted && has_it(*evicted)) return size_had_by(*evicted);
  for (const auto& sibling : group.pods) {
    if (sibling->is_live() && !sibling->node.empty() && has_it(*sibling))
      return size_had_by(*sibling);
  }
  return std::nullopt;
}

struct Waiting {
  Time since;
  PreviousSize size;
};

/// Of the pods that have found no node, and could ask for less.
std::optional<Waiting> longest_waiting(const VpaView& view, const Replacements& replacements,
                                       const std::optional<PreviousSizeRecord>& stored) {
  std::optional<Waiting> longest;
  for (const auto& group : view.groups) {
    if (!view.controls(group)) continue;
    for (const auto& pod : group.pods) {
      const auto& since = pod->unschedulable_since;
      if (!pod->is_live() || !since || (longest && longest->since <= *since)) continue;
      if (auto size = smaller_size_for(*pod, group, view, replacements, stored))
        longest = {*since, std::move(*size)};
    }
  }
  return longest;
}

bool all_run_above(const PreviousSize& size, const VpaView& view) {
  bool all = true;
  view.for_each_pod([&](const kube::Pod& pod) {
    all &= !pod.is_live() || (!pod.node.empty() && exceeds(pod, size));
  });
  return all;
}

bool lacks_room(const Plan& plan) {
  bool lacks = false;
  plan.for_each_hold([&](const HeldPod& one) {
    lacks |= std::holds_alternative<holds::NoNodeHasRoom>(one.hold) ||
             std::holds_alternative<holds::NodeUnschedulable>(one.hold);
  });
  return lacks;
}

}  // namespace

std::optional<kube::Condition> next_previous_size_condition(const VpaView& view, const Plan& plan,
                                                            const Replacements& replacements,
                                                            const UpdateRules& rules, Time now) {
  if (!evicts_pods(view.vpa->spec.mode())) return std::nullopt;
  const auto stored = previous_size_in(view.vpa->status);
  auto waiting = longest_waiting(view, replacements, stored);
  if (stored && stored->is_in_use) {
    const bool is_paused = now < stored->since + pause_after(stored->size.failures);
    return as_condition(stored->size, is_paused || waiting || lacks_room(plan));
  }
  const auto failures = stored ? stored->size.failures : 0;
  if (!waiting) {
    // A pod at the previous size may not be due again for half a day.
    constexpr Duration failures_are_kept_for = 48h;
    const bool is_being_tried =
        failures > 0 && now < stored->since + failures_are_kept_for &&
        (replacements.awaits_a_node() || !all_run_above(stored->size, view));
    return is_being_tried ? std::optional{as_condition(stored->size, false)} : std::nullopt;
  }
  const bool falls_back = now >= waiting->since + rules.unschedulable_timeout;
  waiting->size.failures = failures + (falls_back ? 1 : 0);
  return as_condition(waiting->size, falls_back);
}

std::optional<kube::Condition> next_smaller_size_condition(const VpaView& view, const Plan& plan,
                                                           const Replacements& replacements,
                                                           Time now) {
  const auto& status = view.vpa->status;
  if (plan.needs_smaller_size) return smaller_size_condition(status, now);
  if (!replacements.is_expecting() || !smaller_size_is_in_use(status, now)) return std::nullopt;
  return *find_condition(status, "SmallerSizeInUse");
}

}  // namespace plumb::sizing
