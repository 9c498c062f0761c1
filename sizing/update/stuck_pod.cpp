#include "sizing/update/stuck_pod.hpp"

#include <algorithm>

namespace plumb::sizing {

Time stuck_from(const kube::Pod& pod) {
  constexpr Duration starting_takes = 1min;
  if (pod.meta.deleting) return pod.down_since + starting_takes;
  if (pod.node.empty()) return pod.meta.created + scheduling_takes;
  return std::max(pod.meta.created, pod.resize_since) + starting_takes;
}

StuckPod if_stuck(const kube::Pod* pod, PlanClock& clock) {
  if (!pod || !clock.has_come(stuck_from(*pod))) return {};
  using enum StuckPod::State;
  const auto& name = pod->meta.key.name;
  if (pod->meta.deleting) return {name, terminating};
  if (pod->node.empty()) return {name, unscheduled};
  if (!pod->ready_since) return {name, not_ready};
  return pod->resize == kube::ResizeState::none ? StuckPod{} : StuckPod{name, resizing};
}

}  // namespace plumb::sizing
