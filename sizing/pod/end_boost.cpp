#include <algorithm>

#include "kube/api/boost_annotation.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {
namespace {

bool is_boost_entry(const kube::StringMap::Entry& annotation) {
  return annotation.first.view().starts_with(kube::boost_annotation_prefix);
}

Name boosted_container(const kube::StringMap::Entry& annotation) {
  return Name{annotation.first.view().substr(kube::boost_annotation_prefix.size())};
}

Duration boost_duration(const kube::VpaSpec& spec, const Name& container) {
  for (const auto* setting : {&spec.policy_for(container).boost, &spec.boost}) {
    if (*setting && (*setting)->cpu && (*setting)->cpu->duration) {
      return std::max(*(*setting)->cpu->duration, 0s);
    }
  }
  return 0s;
}

void copy_resource(Resource resource, const kube::Requirements& from, kube::Requirements& to) {
  if (from.requests[resource]) to.requests[resource] = from.requests[resource];
  if (from.limits[resource]) to.limits[resource] = from.limits[resource];
}

/// A resize cannot remove a request, so a request that the boost added becomes zero.
std::optional<kube::Requirements> restorable(const kube::Pod& pod, const Name& container) {
  auto saved = kube::saved_resources(pod, container);
  if (!saved) return saved;
  if (!saved->requests.cpu) saved->requests.cpu = kube::Quantity{};
  // A limit that a rule has removed must not come back.
  const auto* const present = pod.find(container);
  for (const auto resource : all_resources) {
    if (present && !present->spec.limits[resource]) saved->limits[resource].reset();
  }
  return saved;
}

/// Sizing starts from here, so that no boost takes up room or skews the ratio of a limit.
kube::Pod without_boosts(kube::Pod pod) {
  for (auto& container : pod.containers.edit()) {
    if (const auto saved = restorable(pod, container.name)) {
      copy_resource(Resource::cpu, *saved, container.applied ? *container.applied : container.spec);
    }
  }
  return pod;
}

/// The sizes that a container could get when its boost ends, the best first.
std::vector<kube::Requirements> sizes_after_boost(const std::optional<kube::Requirements>& saved,
                                                  const kube::Requirements& recommended,
                                                  bool mode_off) {
  std::vector<kube::Requirements> sizes;
  if (!mode_off) {
    auto& best = sizes.emplace_back(saved.value_or(kube::Requirements{}));
    for (const auto resource : all_resources) {
      if (!recommended.requests[resource]) continue;
      best.requests[resource] = recommended.requests[resource];
      best.limits[resource] = recommended.limits[resource];
    }
  }
  if (saved && mode_off) sizes.push_back(*saved);
  if (saved) copy_resource(Resource::cpu, *saved, sizes.emplace_back());
  copy_resource(Resource::cpu, recommended, sizes.emplace_back());
  std::erase_if(sizes, [](const kube::Requirements& candidate) { return !candidate.requests.cpu; });
  return sizes;
}

bool already_has(const kube::Container& container, const kube::Requirements& wanted) {
  auto after = container.spec;
  for (const auto resource : all_resources) copy_resource(resource, wanted, after);
  return after == container.spec;
}

/// Adds the first of `sizes` that the API server would accept to `changes`. False if there is none.
bool add_first_valid(const kube::Pod& pod, std::size_t index,
                     std::span<const kube::Requirements> sizes, const NamespaceLimits& limits,
                     std::vector<kube::ContainerChange>& changes) {
  for (const auto& candidate : sizes) {
    if (already_has(pod.containers[index], candidate)) return true;
    changes.push_back({index, candidate});
    if (qos_class(pod, changes) == qos_class(pod) && !find_violation(pod, changes, limits)) {
      return true;
    }
    changes.pop_back();
  }
  return false;
}

}  // namespace

bool is_boosted(const kube::Pod& pod) {
  return std::ranges::any_of(pod.annotations, is_boost_entry);
}

std::optional<Time> next_boost_expiry(const kube::Pod& pod, const kube::VpaSpec& spec) {
  if (!pod.ready_since) return std::nullopt;
  std::optional<Time> first;
  for (const auto& annotation : pod.annotations) {
    if (!is_boost_entry(annotation)) continue;
    const auto expiry = *pod.ready_since + boost_duration(spec, boosted_container(annotation));
    first = std::min(first.value_or(expiry), expiry);
  }
  return first;
}

BoostRemoval end_boost(const kube::Pod& pod, const kube::VpaSpec& spec,
                       const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                       Time now, const PodFloors& floors) {
  if (!pod.ready_since) return {};
  // The node's clock may be ahead, which must not delay a boost that has no duration.
  const auto ready_for = std::max(now - *pod.ready_since, Duration{});
  const auto size = size_pod(without_boosts(pod), spec, recommendation, limits, floors);
  BoostRemoval removal;
  for (const auto& annotation : pod.annotations) {
    if (!is_boost_entry(annotation)) continue;
    const auto name = boosted_container(annotation);
    if (ready_for < boost_duration(spec, name)) continue;
    removal.annotations.push_back(annotation.first);
    const auto* container = pod.find(name);
    if (!container || container->role == kube::ContainerRole::init) continue;

    const auto index = static_cast<std::size_t>(container - pod.containers.data());
    const auto sized = std::ranges::find(size.containers, index, &ContainerSize::index);
    const auto sizes =
        sizes_after_boost(restorable(pod, name),
                          sized == size.containers.end() ? kube::Requirements{} : sized->wanted,
                          spec.mode() == kube::UpdateMode::off);
    if (!add_first_valid(pod, index, sizes, limits, removal.changes))
      removal.still_boosted.push_back(name);
  }
  return removal;
}

}  // namespace plumb::sizing
