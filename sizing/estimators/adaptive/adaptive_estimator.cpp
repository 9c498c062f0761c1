#include "sizing/estimators/adaptive/adaptive_estimator.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {

ContainerEstimatorPtr AdaptiveEstimator::make(const ContainerHistory& history,
                                              const HistoryRules& rules) {
  auto estimator = std::make_shared<AdaptiveEstimator>();
  if (history.last_sample()) estimator->start_from(history, rules);
  estimator->catch_up(history.memory(), rules);
  return estimator;
}

bool AdaptiveEstimator::restore(std::string_view json) {
  auto state = decode_adaptive(json);
  if (state) *this = AdaptiveEstimator{std::move(*state)};
  return state.has_value();
}

void AdaptiveEstimator::remove_future_times(Time now) {
  state_.last_batch = std::min(state_.last_batch, now);
  state_.last_oom = std::min(state_.last_oom, now);
  state_.histogram.resized_at = std::min(state_.histogram.resized_at, now);
  auto& memory = state_.memory;
  memory.day_end = std::min(memory.day_end, now + 24h);
  memory.hours.remove_future_times(now);
  state_.cpu.hours.remove_future_times(now);
  for (auto& day : memory.days) day.peak_at = std::min(day.peak_at, now);
  *this = AdaptiveEstimator{std::move(state_)};
}

void AdaptiveEstimator::start_from(const ContainerHistory& history, const HistoryRules& rules) {
  const auto last = *history.last_sample();
  state_.last_batch = last;
  CpuBatch batch;
  for (const auto& [bucket, weight] : history.cpu().save().buckets) {
    batch.add(bucket_start(Resource::cpu, bucket + 1), weight);
  }
  if (!batch.empty()) {
    const auto span = std::max<Duration>(std::min(history.span(), rules.half_life.cpu), 1min);
    batch.fold_into(state_.cpu.long_run, span, tuning::cpu_long_half_life);
    batch.fold_into(state_.cpu.recent, std::min(span, tuning::cpu_recent_half_life),
                    tuning::cpu_recent_half_life);
  }
  const auto peaks = history.memory().histogram(rules);
  if (peaks.empty()) return;
  // The order of the days is not known, so the highest is taken to be the latest.
  const auto days = std::clamp<std::int64_t>(history.span() / 24h, 1, 7);
  for (std::int64_t day = 1; day <= days; ++day) {
    const double fraction = 0.99 * static_cast<double>(day) / static_cast<double>(days);
    const auto at = std::max(last - (days - day + 1) * 24h, Time{});
    state_.memory.add_peak(peaks.percentile(fraction), at);
  }
}

void AdaptiveEstimator::add(const Sample& sample) {
  newest_ = std::max(newest_, sample.at);
  if (sample.used.cpu) cpu_batch_.add(*sample.used.cpu);
  if (!sample.used.memory) return;
  highest_memory_ = std::max(highest_memory_, *sample.used.memory);
  if (state_.memory.add_reading(*sample.used.memory, sample.at)) cheapest_memory_.reset();
}

void AdaptiveEstimator::add_peak(Amount peak, Time at) {
  highest_memory_ = std::max(highest_memory_, peak);
  state_.memory.add_peak(peak, at);
  cheapest_memory_.reset();
}

void AdaptiveEstimator::add_oom(Amount peak, Time at) {
  state_.last_oom = std::max(state_.last_oom, at);
  add_peak(peak, at);
}

void AdaptiveEstimator::catch_up(const MemoryPeaks& peaks, const HistoryRules& rules) {
  for (const auto& window : peaks.windows()) {
    if (!window.is_open) continue;
    // Checkpoints keep whole seconds.
    if (window.oom_peak > Amount{} && window.last_oom - state_.last_oom >= 1s) {
      add_oom(window.oom_peak, window.last_oom);
    }
    const auto covers = [&](const MemoryDay& day) {
      return day.peak >= window.usage_peak && day.peak_at + 24h >= window.end - rules.memory_window;
    };
    if (std::ranges::none_of(state_.memory.days, covers))
      add_peak(window.usage_peak, window.last_sample);
  }
}

/// After four half-lives an OOM kill has too little weight to hold up the 90th percentile.
bool AdaptiveEstimator::has_recent_oom(const HistoryRules& rules) const {
  return state_.last_oom != Time{} &&
         state_.last_batch - state_.last_oom < rules.memory_window + 4 * rules.half_life.memory;
}

Estimate AdaptiveEstimator::estimate(const EstimatorInput& input,
                                     const StepRecorder& recorder) const {
  const auto& rules = input.processor.rules;
  const auto resource = input.processor.resource;
  const auto target = state_.in_force()[resource];
  if (target == Amount{} || !is_warm(input.history, rules)) {
    if (recorder) {
      recorder.add("warmUp",
                   fmt::format("the adaptive estimator takes over when there is {} of history",
                               kube::format_duration(warm_up_of(rules))));
    }
    return HistogramEstimator{}.estimate(input, recorder);
  }
  if (recorder) explain(input, recorder);
  Estimate found{.target = target,
                 .lower = std::min(target, plus(times(target, 1 / tuning::room_below), {1})),
                 .upper = times(target, tuning::room_above)};
  if (resource == Resource::memory)
    found.lower = std::clamp(state_.memory.held_peak(), found.lower, target);
  // The warm-up may have passed with few samples, which are too few to shrink a pod.
  const double confidence = input.confidence();
  if (confidence < 1) found.upper = times(found.upper, 1 / confidence);
  if (resource == Resource::cpu || !has_recent_oom(input.history_rules)) return found;

  const auto least = HistogramEstimator{}.estimate(input, {});
  if (recorder && least.target > found.target) {
    recorder.add("afterOom",
                 fmt::format("raised to the histogram estimator's {}, because memory ran out at {}",
                             recorder.show(least.target), kube::format_time(state_.last_oom)),
                 least.target);
  }
  return {std::max(found.target, least.target), std::max(found.lower, least.lower),
          std::max(found.upper, least.upper)};
}

}  // namespace plumb::sizing
