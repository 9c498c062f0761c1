#include "sizing/update/node_resizes.hpp"

#include <algorithm>

namespace plumb::sizing {

std::vector<ResizeInFlight> resizes_in_flight(const VpaView& view, const ActionTracker& tracker,
                                              Time now) {
  using enum kube::ResizeState;
  std::vector<ResizeInFlight> found;
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto& entry = tracker.entry(pod);
    const auto answer = tracker.answer_to_resize(pod, now);
    const bool is_unseen =
        entry.acted_on && entry.awaited == ActionTracker::Entry::CacheChange::new_size;
    const bool is_unanswered = answer == in_progress || (answer == none && entry.resizing_since);
    if (pod.is_live() && !pod.node.empty() && (is_unseen || is_unanswered)) {
      found.push_back(
          {pod.node, pod.meta.uid, entry.resizing_since.value_or(std::min(pod.resize_since, now))});
    }
  });
  return found;
}

std::optional<Hold> NodeResizes::hold_on(const Action& resize) {
  if (!lookup_ || resize.need.goes_first() || resize.need.skips_rate_limit()) return std::nullopt;
  const auto& pod = *resize.pod;
  auto others = lookup_(pod.node);
  std::erase_if(others, [&](const ResizeInFlight& one) {
    return one.pod_uid == pod.meta.uid || now_ - one.since >= counted_for;
  });
  if (std::ssize(others) + planned_[pod.node] < most_at_once) return std::nullopt;
  // No view is sent when another VPA's resize ends. The longer they take, the rarer are the checks.
  if (!others.empty()) {
    const auto latest = std::ranges::max(others, {}, &ResizeInFlight::since).since;
    clock_.revisit_in(std::clamp<Duration>((now_ - latest) / 4, 500ms, 15s));
  }
  return holds::NodeBusy{pod.node};
}

}  // namespace plumb::sizing
