#include "sizing/pod/injected.hpp"

namespace plumb::sizing {

kube::Pod with_injections(kube::Pod pod, const kube::Pod* sibling) {
  if (!sibling || sibling->containers.size() > kube::most_containers) return pod;
  // A pod that is older than its VPA has no record, but may have been made from the same template.
  constexpr std::string_view revision = "controller-revision-hash";
  const bool goes_by_template = sibling->controller == pod.controller &&
                                sibling->labels.find(revision) == pod.labels.find(revision) &&
                                !sibling->annotations.find(kube::observed_containers_annotation);
  for (const auto& container : sibling->containers) {
    if ((container.is_injected || goes_by_template) && !pod.find(container.name))
      pod.containers.edit().emplace_back(container).is_injected = true;
  }
  return pod;
}

std::optional<Violation> drop_injected(const kube::Pod& pod,
                                       std::vector<kube::ContainerChange>& changes,
                                       const NamespaceLimits& limits) {
  const auto is_injected = [&](const auto& one) { return pod.containers[one.index].is_injected; };
  if (std::erase_if(changes, is_injected) == 0) return std::nullopt;
  return find_violation(pod, changes, limits);
}

}  // namespace plumb::sizing
