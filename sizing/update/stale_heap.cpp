#include "sizing/update/stale_heap.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/heap_floor.hpp"

namespace plumb::sizing {
namespace {

bool is_a_stride_above(Amount amount, Amount other, const ProportionalRule& rule) {
  return amount >= one_stride_above(other, rule) && !is_about_within(amount, other);
}

}  // namespace

std::optional<holds::AwaitingRestart> find_stale_heap(const kube::Pod& pod, const VpaView& view,
                                                      const PodSizer& sizer) {
  if (!view.settings->recommender.is_add_on() || pod.node.empty() || is_resizing(pod))
    return std::nullopt;
  for (const auto& sized : sizer.size_of(pod, {.restarts = true}).containers) {
    const auto& container = pod.containers[sized.index];
    const auto* const rule = view.settings->recommender.rule_for(container.name, Resource::memory);
    const auto was_read = limit_read_at_start(pod, container, view);
    if (!rule || !was_read || !sized.wanted.limits.memory || container.is_injected) continue;
    // A raise is made in place first.
    const auto next = std::min(kube::memory_size(sized.wanted).limit,
                               kube::memory_size(container.current()).limit);
    if (is_a_stride_above(next, was_read->least, rule->rule))
      return holds::AwaitingRestart{pod.meta.key.name, container.name, was_read->least, next};
    if (is_a_stride_above(was_read->most, next, rule->rule))
      return holds::AwaitingRestart{pod.meta.key.name, container.name, was_read->most, next};
  }
  return std::nullopt;
}

bool meets_requirements(const holds::AwaitingRestart& stale, const kube::VpaSpec& spec) {
  using enum kube::EvictionRequirement::Change;
  return std::ranges::all_of(spec.eviction_requirements, [&](const auto& requirement) {
    return requirement.resources.memory &&
           requirement.change == (stale.next > stale.was_read ? target_higher : target_lower);
  });
}

}  // namespace plumb::sizing
