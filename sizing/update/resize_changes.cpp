#include "sizing/update/resize_changes.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/limits/violation.hpp"

namespace plumb::sizing {
namespace {

using kube::ContainerChange;
using kube::ResourceList;

/// A cgroup cannot hold less than two millicores, and the kubelet may report what it holds.
bool differ_in_force(const ResourceList& a, const ResourceList& b, Resource resource) {
  constexpr PerResource<Amount> least{{2}, {0}};
  return std::max(kube::amount_in(a, resource), least[resource]) !=
         std::max(kube::amount_in(b, resource), least[resource]);
}

bool restarts(const kube::Container& container, const kube::Requirements& wanted) {
  const auto& current = container.current();
  return std::ranges::any_of(all_resources, [&](Resource resource) {
    const auto differs = [&](const ResourceList& to, const ResourceList& from) {
      return to[resource] && to[resource] != from[resource];
    };
    return container.restarts_on_resize[resource] &&
           (differs(wanted.requests, current.requests) || differs(wanted.limits, current.limits));
  });
}

/// A limit that the spec has added cannot be removed again.
std::optional<kube::Quantity> memory_limit_in_force(const kube::Container& container) {
  if (container.current().limits.memory || !container.spec.limits.memory)
    return container.current().limits.memory;
  return kube::quantity_of(Resource::memory, no_limit.memory);
}

/// Whether `holds(change, resource)` for some request that the changes write.
template <class Test>
bool any_request(const Changes& changes, const Test& holds) {
  return std::ranges::any_of(changes, [&](const ContainerChange& change) {
    return std::ranges::any_of(all_resources, [&](Resource resource) {
      return change.resources.requests[resource] && holds(change, resource);
    });
  });
}

}  // namespace

bool is_resizing(const kube::Pod& pod) {
  if (pod.resize != kube::ResizeState::none) return true;
  return std::ranges::any_of(pod.containers, [](const kube::Container& container) {
    if (!container.applied || container.role == kube::ContainerRole::init) return false;
    return std::ranges::any_of(all_resources, [&](Resource resource) {
      return differ_in_force(container.spec.requests, container.applied->requests, resource);
    });
  });
}

bool was_resized_since(const kube::Pod& before, const kube::Pod& pod) {
  return pod.meta.generation > before.meta.generation ||
         !std::ranges::equal(pod.containers, before.containers, {}, &kube::Container::spec,
                             &kube::Container::spec);
}

bool awaits_lower_memory_limit(const kube::Pod& pod) {
  return std::ranges::any_of(pod.containers, &kube::Container::awaits_lower_memory_limit);
}

bool restarts_a_container(const kube::Pod& pod, std::span<const ContainerChange> changes) {
  return std::ranges::any_of(changes, [&](const ContainerChange& change) {
    return restarts(pod.containers[change.index], change.resources);
  });
}

bool restart_is_pending(const kube::Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const kube::Container& container) {
    return restarts(container, container.spec);
  });
}

bool asks_for_less(const Changes& changes, const Changes& other) {
  return any_request(changes, [&](const ContainerChange& change, Resource resource) {
    const auto found = std::ranges::find(other, change.index, &ContainerChange::index);
    return found != other.end() &&
           change.resources.requests[resource] < found->resources.requests[resource];
  });
}

bool asks_for_less_than_spec(const kube::Pod& pod, const Changes& changes) {
  return any_request(changes, [&](const ContainerChange& change, Resource resource) {
    return change.resources.requests[resource] <
           pod.containers[change.index].spec.requests[resource];
  });
}

bool differs_from_spec(const kube::Pod& pod, const Changes& changes) {
  return any_request(changes, [&](const ContainerChange& change, Resource resource) {
    return change.resources.requests[resource] !=
           pod.containers[change.index].spec.requests[resource];
  });
}

bool differs_from_applied(const kube::Pod& pod, const Changes& changes) {
  return any_request(changes, [&](const ContainerChange& change, Resource resource) {
    return differ_in_force(change.resources.requests,
                           pod.containers[change.index].current().requests, resource);
  });
}

bool lowers_limit_of(const kube::Container& container, const std::optional<kube::Quantity>& limit) {
  return container.is_lowered_by(limit) &&
         kube::amount_of(Resource::memory, *limit) < no_limit.memory;
}

bool lowers_memory_limit(const kube::Pod& pod, const ContainerChange& change) {
  const auto& container = pod.containers[change.index];
  return lowers_limit_of(container, change.resources.limits.memory) &&
         !container.restarts_on_resize.memory;
}

bool lowers_a_memory_limit(const kube::Pod& pod, const Changes& changes) {
  return std::ranges::any_of(changes, std::bind_front(lowers_memory_limit, std::cref(pod)));
}

Changes keeping_memory_limits(const kube::Pod& pod, const Changes& changes, bool with_requests) {
  with_requests |= qos_class(pod) == QosClass::guaranteed;
  auto kept = changes;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    auto change = std::ranges::find(kept, index, &ContainerChange::index);
    const bool is_written = change != kept.end() && change->resources.limits.memory;
    const bool would_fall = is_written ? lowers_limit_of(container, change->resources.limits.memory)
                                       : container.awaits_lower_memory_limit();
    if (!would_fall) continue;
    if (change == kept.end()) change = kept.insert(change, {index});
    change->resources.limits.memory = memory_limit_in_force(container);
    if (with_requests) change->resources.requests.memory = container.current().requests.memory;
  }
  return kept;
}

Changes without_drift(const kube::Pod& pod, Changes changes) {
  const bool raises_memory = std::ranges::any_of(changes, [&](const ContainerChange& change) {
    return change.resources.requests.memory > pod.containers[change.index].spec.requests.memory;
  });
  if (raises_memory || !awaits_lower_memory_limit(pod)) return changes;
  for (auto& [index, resources] : changes) {
    const auto& spec = pod.containers[index].spec;
    for (const auto resource : all_resources) {
      if (resources.requests[resource]) resources.requests[resource] = spec.requests[resource];
      if (resources.limits[resource]) resources.limits[resource] = spec.limits[resource];
    }
  }
  return changes;
}

Changes with_pending_cpu(const kube::Pod& pod, Changes changes) {
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    if (container.spec.requests.cpu <= container.current().requests.cpu) continue;
    auto change = std::ranges::lower_bound(changes, index, {}, &kube::ContainerChange::index);
    if (change == changes.end() || change->index != index) change = changes.insert(change, {index});
    if (change->resources.requests.cpu) continue;
    change->resources.requests.cpu = container.spec.requests.cpu;
    change->resources.limits.cpu = container.spec.limits.cpu;
  }
  return changes;
}

Changes without_more_cpu(const kube::Pod& pod, Changes changes) {
  for (auto& [index, resources] : changes) {
    const auto& current = pod.containers[index].current();
    if (resources.requests.cpu <= current.requests.cpu) continue;
    resources.requests.cpu = current.requests.cpu;
    resources.limits.cpu = current.limits.cpu;
  }
  return changes;
}

}  // namespace plumb::sizing
