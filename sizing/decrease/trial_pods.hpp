#pragma once

#include "sizing/base/amounts.hpp"
#include "sizing/inventory/vpa_view.hpp"

// Which pods take part in a trial. No pod is marked: its size shows it.
namespace plumb::sizing {

enum class SizeSource : std::uint8_t { spec, kubelet };

/// Whether the pod has all the amounts of `tried`. A pod that was created or resized after `since`
/// needs only one of them, because a resize can be applied in part.
bool has_tried_size(const kube::Pod& pod, const kube::Sizes& tried, Time since,
                    SizeSource source = SizeSource::spec);

inline bool is_trial_pod(const kube::Pod& pod, const kube::Trial& trial,
                         SizeSource source = SizeSource::spec) {
  return has_tried_size(pod, trial.size, trial.began, source);
}

/// Whether the changes give the pod every request of the trial, and so make it a trial pod.
bool would_join(const kube::Trial& trial, const kube::Pod& pod,
                std::span<const kube::ContainerChange> changes);

/// A boost hides whether a pod has the size of a trial that lowers only CPU.
bool may_join_after_boost(const kube::Pod& pod, const kube::Trial& trial);

/// One for every ten pods, and at least one.
std::int64_t places_for(const VpaView& view);

struct TrialPlaces {
  std::int64_t all = 0;
  std::int64_t taken = 0;
  /// By pods that `may_join_after_boost`.
  std::int64_t promised = 0;

  std::int64_t free() const { return all - taken - promised; }
};

TrialPlaces places_in(const kube::Trial& trial, const VpaView& view);

}  // namespace plumb::sizing
