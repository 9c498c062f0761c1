#pragma once

#include <span>
#include <vector>

#include "kube/api/pod.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/limits/violation.hpp"
#include "sizing/pod/container_fit.hpp"

namespace plumb::sizing {

/// One container's part in a pod's sum of one resource.
struct Share {
  const ContainerFit* fit = nullptr;
  kube::Quantity request;
  Amount limit;
  bool movable = false;
  SizeNotes notes;
};

/// The bounds that a LimitRange of type Pod puts on a pod's total of one resource.
class PodRange {
 public:
  /// A sum for which the pod states a pod-level value is not bounded: that value is checked
  /// instead.
  PodRange(Resource resource, const kube::Pod& pod, const RangeBounds& range);

  bool is_unbounded() const { return bounds_.empty(); }

  /// Sets the request, and the limit that follows from it.
  void assign(Share& share, const kube::Quantity& request) const;

  /// Scales the movable shares by one factor until the sums are within bounds. A share that
  /// reaches its own bound stays there, and the others are scaled further. This can fail to fit.
  void fit(std::span<Share> shares) const;

  /// Whether a sum is at one of the bounds, as closely as `fit` can bring it.
  bool is_at_bound(std::span<const Share> shares) const;

 private:
  struct Bound {
    Side side;
    bool is_max;
    Amount amount;
  };

  struct Factor {
    WideAmount numerator;
    WideAmount divisor;
    bool rounds_up = false;
  };

  WideAmount part(const Share& share, Side side) const;
  WideAmount sum(std::span<const Share> shares, Side side) const;
  bool breaks(std::span<const Share> shares, const Bound& bound) const;
  void scale_to(std::span<Share> shares, const Bound& bound) const;
  kube::Quantity scaled(const Share& share, const Factor& factor) const;

  /// Fixes the shares that `factor` takes to their own bound, or all shares if none reaches one.
  /// Removes the fixed shares from `moving`.
  void apply(const Factor& factor, std::vector<Share*>& moving) const;

  Resource resource_;
  std::vector<Bound> bounds_;
};

}  // namespace plumb::sizing
