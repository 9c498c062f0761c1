#pragma once

#include "sizing/decrease/keeper_step.hpp"
#include "sizing/decrease/recent_use.hpp"

namespace plumb::sizing {

/// Keeps the size that the recommendation calls for from one read of usage to the next. Working it
/// out costs more than the recommendation, and for most VPAs nothing has changed.
class WantedSizeCache {
 public:
  /// Everything but the view that the size depends on.
  struct Inputs {
    const KeeperStep& step;
    const kube::Recommendation& recommendation;
    const RecentUse& use;
  };

  /// Call it with each new view.
  void clear() { expires_ = {}; }
  bool lasts_at(Time now) const { return now < expires_; }

  /// Null if the size must be worked out again.
  const kube::Sizes* find(const Inputs& inputs) const;
  /// `fingerprint` is from before the size was worked out.
  const kube::Sizes& store(kube::Sizes wanted, std::uint64_t fingerprint, const KeeperStep& step);

  static std::uint64_t fingerprint_of(const Inputs& inputs);

 private:
  kube::Sizes wanted_;
  std::uint64_t fingerprint_ = 0;
  Time expires_;
};

}  // namespace plumb::sizing
