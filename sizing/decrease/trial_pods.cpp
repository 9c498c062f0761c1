#include "sizing/decrease/trial_pods.hpp"

#include "kube/api/boost_annotation.hpp"
#include "sizing/pod/boost.hpp"

namespace plumb::sizing {
namespace {

/// How many of a trial's amounts a pod has, and how many it exceeds.
struct Likeness {
  int reached = 0;
  int missed_requests = 0;
  int missed_limits = 0;
};

Likeness likeness_of(const kube::Pod& pod, const kube::Sizes& tried, SizeSource source) {
  Likeness likeness;
  for (const auto& [name, size] : tried) {
    const auto* const container = pod.find(name);
    if (!container) continue;
    auto has =
        kube::allocations_of(source == SizeSource::spec ? container->spec : container->current());
    if (kube::is_boosted(pod, name)) has.cpu = {};
    for (const auto field : kube::size_fields) {
      if (field(size).value <= 0 || field(has).value <= 0) continue;
      auto& missed = field.is_request() ? likeness.missed_requests : likeness.missed_limits;
      ++(is_about_within(field(has), field(size)) ? likeness.reached : missed);
    }
  }
  return likeness;
}

bool was_sized_since(const kube::Pod& pod, Time since) {
  return std::max(pod.meta.created, pod.resized_at) >= since;
}

}  // namespace

bool has_tried_size(const kube::Pod& pod, const kube::Sizes& tried, Time since, SizeSource source) {
  const auto [reached, missed_requests, missed_limits] = likeness_of(pod, tried, source);
  return reached > 0 && (missed_requests + missed_limits == 0 || was_sized_since(pod, since));
}

bool would_join(const kube::Trial& trial, const kube::Pod& pod,
                std::span<const kube::ContainerChange> changes) {
  const auto likeness =
      likeness_of(kube::after_changes(pod, changes), trial.size, SizeSource::spec);
  return likeness.reached > 0 && likeness.missed_requests == 0;
}

bool may_join_after_boost(const kube::Pod& pod, const kube::Trial& trial) {
  return is_boosted(pod) && std::ranges::all_of(trial.size, [](const auto& one) {
           return one.second.memory == kube::Allocation{};
         });
}

std::int64_t places_for(const VpaView& view) {
  std::int64_t live = 0;
  view.for_each_controlled_pod([&](const kube::Pod& pod) { live += pod.is_live() ? 1 : 0; });
  return std::max<std::int64_t>(view.wanted_pods.value_or(live) / 10, 1);
}

TrialPlaces places_in(const kube::Trial& trial, const VpaView& view) {
  // The pods of a scale-up are created before the new number of places is stored.
  TrialPlaces places{std::max(trial.places, places_for(view))};
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    if (is_trial_pod(pod, trial)) {
      ++places.taken;
    } else if (may_join_after_boost(pod, trial)) {
      ++places.promised;
    }
  });
  return places;
}

}  // namespace plumb::sizing
