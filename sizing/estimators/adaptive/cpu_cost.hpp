#pragma once

#include "sizing/estimators/adaptive/adaptive_state.hpp"

namespace plumb::sizing {

/// Each request level is a percentage above the previous one, and at least one unit.
constexpr std::int64_t next_level(std::int64_t level, std::int64_t percent) {
  return level + std::max<std::int64_t>(1, level * percent / 100);
}

/// CPU samples from the same interval, such as one from each replica.
class CpuBatch {
 public:
  void add(Amount used, double weight = 1);
  bool empty() const { return weight_ == 0; }
  void clear();

  /// The mean demand above the request, in millicores. The batch must not be empty.
  double shortfall(Amount request) const;

  /// Counts the batch's mean as having lasted for `span`.
  void fold_into(ShortfallCurve& curve, Duration span, Duration half_life) const;

 private:
  std::vector<double> sums_;
  double weight_ = 0;
};

/// What each CPU request would cost: the reservation, and the demand that it leaves unmet.
///
/// Unmet demand costs more for a large workload. It also costs more if usage is even, because a
/// little headroom then removes all of it. `state` must outlive this object.
class CpuCost {
 public:
  CpuCost(const AdaptiveState& state, Amount floor);

  /// What the request would have cost while the batch was measured.
  double operator()(Amount request, const CpuBatch& batch) const;
  /// The request that is expected to cost least from now on, with the margin.
  Amount cheapest() const;

  Amount mean() const;
  /// The share of demand that a request of the mean would leave unmet.
  double unevenness() const { return unevenness_; }
  /// The cost of one missing millicore, in reserved millicores.
  double price() const { return price_; }
  /// The share of demand that the request is expected to leave unmet.
  double unmet(Amount request) const;

 private:
  double expected_shortfall(std::size_t level) const;

  const AdaptiveState& state_;
  Amount floor_;
  /// Both in millicores: the mean, and the same raised to the floor.
  double demand_;
  double typical_;
  double unevenness_;
  double price_;
};

}  // namespace plumb::sizing
