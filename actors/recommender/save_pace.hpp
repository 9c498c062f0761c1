#pragma once

#include "config/settings.hpp"
#include "kube/base/token_bucket.hpp"

namespace plumb::actors {

/// Spreads routine saves over time. Up to 50 VPAs are all saved each interval, up to 10,000 within
/// half an hour, and any larger fleet within an hour.
class SavePace {
 public:
  explicit SavePace(const RecommenderSettings& settings);

  /// Returns how long saving took in the interval that has ended.
  Duration begin_interval(std::size_t vpas);

  /// Whether one more VPA may be saved now.
  bool take(Uptime now);

  /// When to try again after `take` returned false. The delay groups saves into batches.
  Uptime next_chance() const;

 private:
  bool is_out_of_time(Uptime now) const;

  CheckpointSettings settings_;
  Duration interval_;
  kube::TokenBucket tokens_;
  Duration between_batches_{};
  std::int64_t taken_ = 0;
  Uptime first_taken_at_;
  Uptime last_taken_at_;
  Uptime refused_at_;
};

}  // namespace plumb::actors
