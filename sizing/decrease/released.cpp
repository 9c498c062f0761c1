#include "sizing/decrease/released.hpp"

#include "kube/api/boost_annotation.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {

PerResource<Amount> released_by(const kube::Pod& pod, const kube::Container& container,
                                const VpaView& view) {
  PerResource<Amount> released;
  if (container.role == kube::ContainerRole::init) return released;
  const auto stated = template_of(pod, container, view);
  const auto has = size_in_force(pod, container);
  for (const auto resource : all_resources) {
    if (resource == Resource::cpu && kube::is_boosted(pod, container.name)) continue;
    auto before = stated[resource].request;
    if (before.value <= 0) before = next_request(pod, container, resource, view);
    released[resource].value = std::min(before, largest_machine[resource]).value -
                               std::min(has[resource].request, largest_machine[resource]).value;
  }
  return released;
}

PerResource<Amount> released_by(const VpaView& view) {
  PerResource<Amount> total;
  for (const auto& group : view.groups) {
    if (group.controlled_by.empty() ? !view.older_vpa.empty() : !view.controls(group)) continue;
    for (const auto& pod : group.pods) {
      if (!pod->is_live()) continue;
      for (const auto& container : pod->containers) {
        const auto released = released_by(*pod, container, view);
        for (const auto resource : all_resources) total[resource].value += released[resource].value;
      }
    }
  }
  return total;
}

}  // namespace plumb::sizing
