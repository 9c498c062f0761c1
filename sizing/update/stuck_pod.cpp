#include "sizing/update/stuck_pod.hpp"

#include <algorithm>

namespace plumb::sizing {

Time stuck_from(const kube::Pod& pod) {
  constexpr Duration starting_takes = 1min;
  if (pod.node.empty()) return pod.meta.created + scheduling_takes;
  return std::max(pod.meta.created, pod.resize_since) + starting_takes;
}

StuckPod as_stuck(const kube::Pod& pod) {
  const auto& name = pod.meta.key.name;
  if (pod.node.empty()) return {name, "has found no node"};
  return {name, pod.ready_since ? "is still being resized" : "is not Ready"};
}

}  // namespace plumb::sizing
