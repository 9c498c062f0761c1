#include "actors/recommender/save_pace.hpp"

#include <algorithm>

namespace plumb::actors {
namespace {

constexpr double saved_every_interval = 50;
constexpr double largest_fleet_on_time = 10'000;
/// Leaves a margin within the half hour.
constexpr Duration whole_fleet_takes = 28min;
/// Leaves a margin within the hour.
constexpr Duration any_fleet_takes = 54min;

}  // namespace

SavePace::SavePace(const RecommenderSettings& settings)
    : settings_(settings.checkpoints),
      interval_(settings.interval),
      tokens_(1, saved_every_interval) {
  begin_interval(0);
}

Duration SavePace::begin_interval(std::size_t vpas) {
  const auto fleet = static_cast<double>(vpas);
  const double per_second =
      std::max(std::min(fleet, largest_fleet_on_time) / to_seconds(whole_fleet_takes),
               fleet / to_seconds(any_fleet_takes));
  const double quota = std::max(saved_every_interval, per_second * to_seconds(interval_));
  const auto time = std::clamp<Duration>(settings_.time_per_interval, 1ms, interval_);
  tokens_.set_rate(quota / to_seconds(time));
  // Waking up costs more than a save, so wait as long as possible without filling the bucket.
  between_batches_ =
      from_seconds(to_seconds(time) * std::min(0.25, 0.75 * saved_every_interval / quota));
  const auto took = taken_ > 0 ? last_taken_at_ - first_taken_at_ : 0s;
  taken_ = 0;
  return took;
}

bool SavePace::is_out_of_time(Uptime now) const {
  const auto spent = taken_ > 0 ? now - first_taken_at_ : 0s;
  return taken_ >= settings_.least_per_interval && spent >= settings_.time_per_interval;
}

bool SavePace::take(Uptime now) {
  if (is_out_of_time(now) || tokens_.take(1, now) == 0) {
    refused_at_ = now;
    return false;
  }
  if (taken_++ == 0) first_taken_at_ = now;
  last_taken_at_ = now;
  return true;
}

Uptime SavePace::next_chance() const {
  if (is_out_of_time(refused_at_)) return Uptime::max();
  return std::max(tokens_.next_token_at(), refused_at_ + between_batches_);
}

}  // namespace plumb::actors
