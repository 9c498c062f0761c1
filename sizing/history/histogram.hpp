#pragma once

#include <vector>

#include "kube/api/checkpoint.hpp"

namespace plumb::sizing {

/// Each bucket is 5% wider than the one before, from 10 millicores or 10 MB.
std::size_t bucket_of(Resource resource, Amount amount);
Amount bucket_start(Resource resource, std::size_t bucket);

/// Usage in which a sample counts half as much as one that came a half-life later.
///
/// Nothing decays with the clock: later samples are given more weight instead, relative to a
/// reference time that moves on before the weights could overflow. Only the occupied range of
/// buckets is stored.
class Histogram {
 public:
  explicit Histogram(Resource resource) : resource_(resource) {}
  Histogram(Resource resource, const kube::SavedHistogram& saved);

  void add(Amount amount, double weight, Time at, Duration half_life);

  /// Moves the reference time as a sample at that time would.
  void advance_to(Time at, Duration half_life);

  void merge(Histogram other, Duration half_life);

  bool empty() const;

  /// The end of the bucket in which that fraction of the weight is reached; zero if empty.
  Amount percentile(double fraction) const;

  kube::SavedHistogram save() const;

 private:
  /// Positions in `weights_`: the first that counts, and one past the last.
  std::pair<std::size_t, std::size_t> significant_range() const;
  double& weight_of(std::size_t bucket);
  void rebase(Time to, Duration half_life);

  std::vector<double> weights_;
  /// Separate from the weights, as in the stored format.
  double total_ = 0;
  std::optional<Time> reference_;
  std::uint8_t first_bucket_ = 0;
  Resource resource_;
  /// The first sample after a start or a load brings the reference time up to date.
  bool has_sampled_ = false;
};

}  // namespace plumb::sizing
