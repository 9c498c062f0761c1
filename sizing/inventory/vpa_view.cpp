#include "sizing/inventory/vpa_view.hpp"

#include <algorithm>
#include <tuple>

namespace plumb::sizing {

std::size_t VpaView::pod_count() const {
  std::size_t count = 0;
  for (const auto& group : groups) count += group.pods.size();
  return count;
}

bool VpaView::has_started_pods() const {
  return std::ranges::any_of(groups, [](const PodGroup& group) {
    return std::ranges::any_of(
        group.pods, [](const kube::PodPtr& pod) { return pod->phase != kube::PodPhase::pending; });
  });
}

bool VpaView::has_container(const Name& name) const {
  return std::ranges::any_of(groups, [&](const PodGroup& group) {
    return std::ranges::any_of(group.pods,
                               [&](const kube::PodPtr& pod) { return pod->find(name); });
  });
}

const kube::Pod* VpaView::newest_pod() const {
  const kube::Pod* newest = nullptr;
  for_each_pod([&](const kube::Pod& pod) {
    if (!newest || std::tie(pod.meta.created, pod.meta.key.name) >
                       std::tie(newest->meta.created, newest->meta.key.name))
      newest = &pod;
  });
  return newest;
}

Oom oom_of(const kube::Pod& pod, const kube::Container& container,
           const kube::Container& as_killed) {
  return {id_of(pod), container.name, container.oom_kill.value().finished,
          kube::amount_in(as_killed.current().requests, Resource::memory)};
}

}  // namespace plumb::sizing
