#pragma once

#include "sizing/decrease/floor_finder.hpp"
#include "sizing/decrease/keeper_step.hpp"

namespace plumb::sizing {

/// Asks what size a pod of the proven size would get.
class WantedSize {
 public:
  WantedSize(const KeeperStep& step, const kube::Recommendation& recommendation,
             const RecentUse& use)
      : step_(step), recommendation_(recommendation), use_(use) {}

  /// If no decrease had to wait. Only the amounts that Plumb would set are not zero.
  kube::Sizes for_pod_like(const kube::Pod& pod, FloorChoice::Usage usage) const;

  /// The proven size, lowered to `maxAllowed` and to the LimitRanges. Zero for what is pinned.
  kube::Sizes proven_within_caps(const kube::Pod& pod) const;

 private:
  kube::Pod at_proven_size(kube::Pod pod) const;
  kube::Sizes sized(const kube::Pod& pod, const PodFloors& floors) const;

  const KeeperStep& step_;
  const kube::Recommendation& recommendation_;
  const RecentUse& use_;
};

}  // namespace plumb::sizing
