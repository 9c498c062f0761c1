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
  const auto& name = pod->meta.key.name;
  if (pod->meta.deleting) return {name, "is still terminating"};
  if (pod->node.empty()) return {name, "has found no node"};
  if (!pod->ready_since) return {name, "is not Ready"};
  return pod->resize == kube::ResizeState::none ? StuckPod{}
                                                : StuckPod{name, "is still being resized"};
}

}  // namespace plumb::sizing
