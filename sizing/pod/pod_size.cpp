#include "sizing/pod/pod_size.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/pod/resource_sizer.hpp"

namespace plumb::sizing {
namespace {

/// A resize that confirms a limit moves it by a byte. The kernel counts in pages, so undoing that
/// would gain nothing, and could be refused or restart the container.
void keep_memory_within_a_page(const kube::Container& container, ContainerSize& size) {
  constexpr std::int64_t page = 4096;
  const auto& had = basis_of(container);
  auto& wanted = size.wanted;
  const auto difference =
      kube::memory_size(wanted).request.value - kube::memory_size(had).request.value;
  if (!wanted.requests.memory || !had.requests.memory || std::abs(difference) >= page) return;
  wanted.requests.memory = had.requests.memory;
  const bool needs_higher_limit =
      size.least_limit.memory.value >= kube::memory_size(had).limit.value + page;
  if (wanted.limits.memory && had.limits.memory && !needs_higher_limit &&
      !size.breaks_limit_rule.memory)
    wanted.limits.memory = had.limits.memory;
}

/// Puts a millicore or a byte between a request and the limit that it would reach. False if they
/// are equal already, or are not to be written.
bool keep_apart(const kube::Container& container, ContainerSize& size, Resource resource) {
  auto& request = size.wanted.requests[resource];
  auto& limit = size.wanted.limits[resource];
  if (!request || container.spec.requests[resource] == container.spec.limits[resource])
    return false;
  const auto amount = kube::amount_of(resource, *request).value;
  if (limit) {
    limit = kube::quantity_of(resource, saturated(WideAmount{amount} + 1), limit->notation());
  } else {
    request = kube::quantity_of(resource, {amount - 1}, request->notation());
    size.lower_bound[resource] = std::min(size.lower_bound[resource], request);
  }
  size.notes.add(resource, SizeNote::kept_burstable);
  return true;
}

bool rules_may_change_qos(const PodFloors& floors) {
  return std::ranges::any_of(floors, [](const PerResource<ResourceFloors>& one) {
    return one.cpu.ruled.may_change_qos || one.memory.ruled.may_change_qos;
  });
}

/// The API server refuses a resize that changes the QoS class.
void keep_burstable(const kube::Pod& pod, const NamespaceLimits& limits, const PodFloors& floors,
                    PodSize& size) {
  if (qos_class(pod, size.changes()) != QosClass::guaranteed ||
      qos_class(pod) == QosClass::best_effort || pod.pod_level || rules_may_change_qos(floors)) {
    return;
  }
  for (const auto resource : all_resources) {
    for (auto& sized : size.containers) {
      const auto before = sized;
      if (!keep_apart(pod.containers[sized.index], sized, resource)) continue;
      if (!floors.empty() && floors[sized.index][resource].ruled.binds_request)
        sized.notes.add(resource, SizeNote::limit_awaits_new_pod);
      if (!find_violation(pod, size.changes(), limits)) return;
      sized = before;
    }
  }
}

bool is_within_rounding(const kube::Requirements& current, const ContainerSize& size,
                        Resource resource) {
  if (!size.wanted.requests[resource]) return true;
  const auto has = kube::amount_in(current.requests, resource).value;
  const auto wants = kube::amount_in(size.wanted.requests, resource).value;
  if (has <= 0) return has == wants;
  // Otherwise a limit only follows its request.
  const bool gains_limit =
      size.wanted.limits[resource] && kube::amount_in(current.limits, resource).value == 0;
  return !gains_limit && std::abs(wants - has) <= size.rounding[resource].value;
}

PodSize size_with(const kube::Pod& pod, const kube::VpaSpec& spec,
                  const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                  const PodFloors& floors) {
  PodSize size{std::vector<ContainerSize>(pod.containers.size())};
  for (std::size_t index = 0; auto& container : size.containers) container.index = index++;
  for (const auto resource : all_resources)
    size_resource(resource, pod, spec, recommendation, limits, floors, size.containers);
  std::erase_if(size.containers, [](const ContainerSize& container) {
    return container.wanted.requests == kube::ResourceList{};
  });
  if (size.containers.empty()) return {};
  for (auto& container : size.containers) {
    if (pod.resized_at != Time{})
      keep_memory_within_a_page(pod.containers[container.index], container);
  }
  if (resizes_pods(spec.mode())) keep_burstable(pod, limits, floors, size);
  if (auto violation = find_violation(pod, size.changes(), limits)) {
    return {.violation = std::move(violation)};
  }
  return size;
}

bool drop_rounding(ResourceFloors& floors) { return std::exchange(floors.step, {1}).value > 1; }

bool drop_limit_rule(ResourceFloors& floors) {
  if (floors.ruled == RuledLimit{}) return false;
  floors.ruled = {.note = SizeNote::limit_rule_forbidden};
  return true;
}

}  // namespace

std::vector<kube::ContainerChange> PodSize::changes() const {
  std::vector<kube::ContainerChange> all;
  all.reserve(containers.size());
  for (const auto& container : containers) all.push_back(container.change());
  return all;
}

const ContainerSize* PodSize::find_with(SizeNote note) const {
  const auto found = std::ranges::find_if(containers, [&](const ContainerSize& one) {
    return one.notes.has(Resource::cpu, note) || one.notes.has(Resource::memory, note);
  });
  return found == containers.end() ? nullptr : &*found;
}

PodSize size_pod(const kube::Pod& pod, const kube::VpaSpec& spec,
                 const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                 const PodFloors& floors) {
  const auto is_fixed = [](const auto& one) { return one.cpu.fixed || one.memory.fixed; };
  if ((recommendation.empty() && std::ranges::none_of(floors, is_fixed)) ||
      pod.containers.size() > kube::most_containers) {
    return {};
  }
  auto size = size_with(pod, spec, recommendation, limits, floors);
  if (!size.violation) return size;
  // A valid size is worth more than a round one, and then more than a limit rule.
  auto relaxed = floors;
  for (const auto relax : {drop_rounding, drop_limit_rule}) {
    bool has_changed = false;
    for (auto& container : relaxed) {
      for (const auto resource : all_resources) has_changed |= relax(container[resource]);
    }
    if (has_changed && size.violation) size = size_with(pod, spec, recommendation, limits, relaxed);
  }
  return size;
}

PodSize without_cpu(PodSize size) {
  for (auto& container : size.containers) {
    container.wanted.requests.cpu = container.wanted.limits.cpu = std::nullopt;
    container.breaks_limit_rule.cpu = false;
  }
  std::erase_if(size.containers, [](const auto& one) { return !one.wanted.requests.memory; });
  return size;
}

bool lacks_limit_for_hpa(const kube::Pod& pod, const PodSize& size) {
  return std::ranges::any_of(size.containers, [&](const ContainerSize& sized) {
    const auto& container = pod.containers[sized.index];
    return !container.is_injected && std::ranges::any_of(all_resources, [&](Resource resource) {
      return sized.notes.has(resource, SizeNote::limit_kept_for_hpa) &&
             container.spec.limits[resource] &&
             !is_about_within(kube::amount_in(sized.wanted.limits, resource),
                              kube::amount_in(container.spec.limits, resource));
    });
  });
}

bool differs_by_rounding_only(const kube::Pod& pod, const PodSize& size) {
  return std::ranges::all_of(size.containers, [&](const ContainerSize& container) {
    return std::ranges::all_of(all_resources, [&](Resource resource) {
      return is_within_rounding(pod.containers[container.index].current(), container, resource);
    });
  });
}

}  // namespace plumb::sizing
