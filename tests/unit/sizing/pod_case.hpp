#pragma once

#include "sizing/pod/pod_size.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::objects {

inline kube::Pod with_changes(kube::Pod pod, std::span<const kube::ContainerChange> changes) {
  for (const auto& [index, wanted] : changes) {
    auto& spec = pod.containers.edit().at(index).spec;
    for (const auto resource : all_resources) {
      if (wanted.requests[resource]) spec.requests[resource] = wanted.requests[resource];
      if (wanted.limits[resource]) spec.limits[resource] = wanted.limits[resource];
    }
  }
  return pod;
}

/// The containers' resources, joined by `; `.
inline std::string spelled(const kube::Pod& pod) {
  std::vector<std::string> each;
  each.reserve(pod.containers.size());
  for (const auto& container : pod.containers) each.push_back(spelled(container.spec));
  return fmt::to_string(fmt::join(each, "; "));
}

/// All that sizing a pod depends on. Containers are named `c0`, `c1` and so on.
struct PodCase {
  kube::Pod pod;
  kube::VpaSpec spec;
  kube::Recommendation recommendation;
  sizing::NamespaceLimits limits;

  /// With a target, both bounds equal it.
  kube::Container& add(std::string_view resources, std::string_view target = "") {
    const Name name{fmt::format("c{}", pod.containers.size())};
    const auto list = amounts(target);
    if (!target.empty()) recommendation.push_back({name, list, list, list});
    return pod.containers.edit().emplace_back(kube::Container{name, requirements(resources)});
  }

  kube::ContainerPolicy& policy(std::string_view container = "*") {
    const auto found =
        std::ranges::find(spec.policies, Name{container}, &kube::ContainerPolicy::container);
    if (found != spec.policies.end()) return *found;
    return spec.policies.emplace_back(kube::ContainerPolicy{Name{container}});
  }

  sizing::PodSize size() const { return size_of(pod); }
  sizing::PodSize size_of(const kube::Pod& other) const {
    return sizing::size_pod(other, spec, recommendation, limits);
  }

  /// The pod once sized, or why it cannot be.
  std::string outcome() const {
    const auto wanted = size();
    if (wanted.violation && wanted.containers.empty()) return describe(*wanted.violation);
    return spelled(with_changes(pod, wanted.changes()));
  }
};

}  // namespace plumb::objects
