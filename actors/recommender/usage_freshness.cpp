#include "actors/recommender/usage_freshness.hpp"

#include "actors/tracing/causes.hpp"

namespace plumb::actors {

UsageFreshness::UsageFreshness(Runtime& runtime)
    : runtime_(runtime), samples_(runtime.metrics(metric::samples)), counted_(samples_.Value()) {}

void UsageFreshness::note_read(bool has_failed, bool has_pod_to_sample) {
  constexpr Duration tolerated = 3min;
  // A failed read has a warning of its own.
  if (has_failed) return;
  const std::scoped_lock lock{mutex_};
  const auto now = runtime_.clock.uptime();
  if (!has_pod_to_sample) {
    note_fresh();
  } else if (!awaited_since_) {
    awaited_since_ = now;
  } else if (now - *awaited_since_ >= tolerated) {
    constexpr auto cause = "the metrics API answers, but has no new sample for any VPA's pod";
    warnings_.warn(now, "usage_missing", {{"cause", cause}});
    tracing::failed("UsageMissing", cause);
  }
}

void UsageFreshness::note_round() {
  const std::scoped_lock lock{mutex_};
  if (const auto total = samples_.Value(); std::exchange(counted_, total) < total) note_fresh();
}

void UsageFreshness::note_fresh() {
  runtime_.metrics(metric::usage_read_at).Set(to_seconds(runtime_.clock.now().time_since_epoch()));
  awaited_since_.reset();
  if (warnings_.clear()) log::info("usage_read_recovered");
}

}  // namespace plumb::actors
