#pragma once

#include <vector>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::sizing {

/// By how much CPU use has exceeded each of a fixed series of request levels, on average. The
/// levels are 8% apart. Demand is in millicores, and fractions of one matter.
struct ShortfallCurve {
  /// Enough for a thousand cores.
  static constexpr std::size_t most_levels = 168;

  /// The time behind the average, after decay.
  Duration weight{};
  /// Without the zeros at the end. The first level is a request of zero.
  std::vector<double> by_level;

  double mean() const { return unmet({}); }
  /// The mean demand above the request.
  double unmet(Amount request) const;
  /// The least request that leaves at most this much unmet.
  Amount least_request(double most_unmet) const;
  /// What usage is at or under for this fraction of the time, to within a level.
  Amount percentile(double fraction) const;

  /// Counts all usage above that amount as if it had been that amount.
  void lower_to(Amount most);

  bool operator==(const ShortfallCurve&) const = default;
};

/// CPU samples from the same interval, such as one from each replica.
class CpuBatch {
 public:
  void add(Amount used, double weight = 1);
  bool empty() const { return weight_ == 0; }
  void clear();

  /// The mean demand above the request, in millicores. The batch must not be empty.
  double unmet(Amount request) const;

  /// Counts the batch's mean as having lasted for `span`.
  void fold_into(ShortfallCurve& curve, Duration span, Duration half_life) const;

 private:
  std::vector<double> sums_;
  double weight_ = 0;
};

}  // namespace plumb::sizing
