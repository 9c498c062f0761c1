#include "sizing/decrease/wanted_size.hpp"

#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {

kube::Pod WantedSize::at_proven_size(kube::Pod pod) const {
  for (auto& container : pod.containers.edit()) {
    container.original = template_of(pod, container, step_.view);
    container.spec = container.current();
    container.applied.reset();
    const auto proven = step_.record.proven.of(container.name);
    for (const auto field : kube::size_fields) {
      auto& list = field.is_request() ? container.spec.requests : container.spec.limits;
      if (list[field.resource] && field(proven).value > 0)
        list[field.resource] = kube::quantity_of(field.resource, field(proven));
    }
  }
  // It has no boost.
  pod.annotations = {};
  return pod;
}

kube::Sizes WantedSize::sized(const kube::Pod& pod, const PodFloors& floors) const {
  const auto& view = step_.view;
  const auto size = size_pod(pod, view.vpa->spec, recommendation_, *view.limits, floors);
  kube::Sizes sizes;
  for (const auto& one : size.containers) {
    const auto& container = pod.containers[one.index];
    // An eviction cannot change an injected container.
    if (!container.is_injected || resizes_pods(view.vpa->spec.mode()))
      sizes[container.name] = kube::allocations_of(one.wanted);
  }
  return sizes;
}

kube::Sizes WantedSize::for_pod_like(const kube::Pod& pod, FloorChoice::Usage usage) const {
  const auto model = at_proven_size(pod);
  const FloorFinder finder{step_.view, step_.now, &use_, &step_.record};
  return sized(model, finder.for_running_pod(
                          model, {.skips_waiting = true, .is_model = true, .usage = usage}));
}

kube::Sizes WantedSize::proven_within_caps(const kube::Pod& pod) const {
  const auto model = at_proven_size(pod);
  PodFloors floors(model.containers.size());
  for (std::size_t index = 0; index < floors.size(); ++index) {
    const auto& container = model.containers[index];
    for (const auto resource : all_resources) {
      if (!step_.view.settings->recommender.is_sized_by_rule_only(container.name, resource))
        floors[index][resource].raise(kube::allocations_of(container.spec)[resource], {});
    }
  }
  auto capped = sized(model, floors);
  if (const auto* const pin = step_.view.pin_at(step_.now)) {
    for (const auto& [name, pinned] : pin->containers) {
      for (const auto resource : all_resources) {
        if (pinned[resource]) capped[name][resource] = {};
      }
    }
  }
  return capped;
}

}  // namespace plumb::sizing
