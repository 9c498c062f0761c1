#include "sizing/estimators/adaptive/adaptive_estimator.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {
namespace {

/// The request that a pod would get for this target. Zero if the resource is not controlled.
Amount as_published(const std::optional<PostProcessor>& processor, Amount target) {
  if (!processor) return {};
  return kube::amount_of(processor->resource, *processor->capped(processor->uncapped(target)));
}

Amount floor_of(const std::optional<PostProcessor>& processor) {
  return processor ? processor->floor : Amount{};
}

}  // namespace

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
  state_.memory.end = std::min(state_.memory.end, now + 24h);
  for (auto& day : state_.memory.days) day.peak_at = std::min(day.peak_at, now);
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
    batch.fold_into(state_.cpu_long, span, tuning::cpu_long_half_life);
    batch.fold_into(state_.cpu_recent, std::min(span, tuning::cpu_recent_half_life),
                    tuning::cpu_recent_half_life);
  }
  const auto peaks = history.memory().histogram(rules);
  if (peaks.empty()) return;
  // The order of the days is not known, so the highest is taken to be the latest.
  const auto days = std::clamp<std::int64_t>(history.span() / 24h, 1, 7);
  for (std::int64_t day = 1; day <= days; ++day) {
    const double fraction = 0.99 * static_cast<double>(day) / static_cast<double>(days);
    const auto at = std::max(last - (days - day + 1) * 24h, Time{});
    add_peak(state_.memory, peaks.percentile(fraction), at);
  }
}

void AdaptiveEstimator::add(const Sample& sample) {
  newest_ = std::max(newest_, sample.at);
  if (sample.used.cpu) cpu_batch_.add(*sample.used.cpu);
  if (!sample.used.memory) return;
  highest_memory_ = std::max(highest_memory_, *sample.used.memory);
  if (add_reading(state_.memory, *sample.used.memory, sample.at)) cheapest_memory_expires_ = {};
}

void AdaptiveEstimator::add_oom(Amount peak, Time at) {
  state_.last_oom = std::max(state_.last_oom, at);
  highest_memory_ = std::max(highest_memory_, peak);
  add_peak(state_.memory, peak, at);
  cheapest_memory_expires_ = {};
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
    if (std::ranges::any_of(state_.memory.days, covers)) continue;
    highest_memory_ = std::max(highest_memory_, window.usage_peak);
    add_peak(state_.memory, window.usage_peak, window.last_sample);
    cheapest_memory_expires_ = {};
  }
}

/// Returns the time for which the new samples count. Nothing was measured during a gap, so that
/// time is at most twice the previous batch's.
Duration AdaptiveEstimator::advance() {
  if (newest_ <= state_.last_batch) return {};
  const auto gap = newest_ - std::exchange(state_.last_batch, newest_);
  state_.batch_span =
      std::min<Duration>({gap, 2 * std::max<Duration>(state_.batch_span, 1min), 24h});
  return state_.batch_span;
}

/// An OOM kill may be later than any sample.
Time AdaptiveEstimator::memory_time() const { return std::max(state_.last_batch, state_.last_oom); }

Amount AdaptiveEstimator::cheapest_cpu(const std::optional<PostProcessor>& processor) const {
  return state_.cpu_long.weight == 0s ? Amount{} : CpuCost{state_, floor_of(processor)}.cheapest();
}

/// Adds the batch to the curves. Returns the target's extra cost during the batch, which may be
/// negative. It compares with the request that was cheapest before the batch, so a spike that is
/// over by the next read causes no resize.
double AdaptiveEstimator::add_cpu_batch(const std::optional<PostProcessor>& processor,
                                        Duration span) {
  if (span == 0s || cpu_batch_.empty()) return 0;
  const auto was_cheapest = cheapest_cpu(processor);
  cpu_batch_.fold_into(state_.cpu_long, span, tuning::cpu_long_half_life);
  cpu_batch_.fold_into(state_.cpu_recent, span, tuning::cpu_recent_half_life);
  double loss = 0;
  if (was_cheapest != state_.target.cpu) {
    const CpuCost cost{state_, floor_of(processor)};
    loss = cost(as_published(processor, state_.target.cpu), cpu_batch_) -
           cost(as_published(processor, was_cheapest), cpu_batch_);
  }
  cpu_batch_.clear();
  return loss;
}

AdaptiveEstimator::CheapestMemory AdaptiveEstimator::cheapest_memory(
    const std::optional<PostProcessor>& processor) {
  const auto now = memory_time();
  if (now >= cheapest_memory_expires_ && !state_.memory.days.empty()) {
    const MemoryCost cost{state_.memory, floor_of(processor), now};
    const auto cheapest = cost.cheapest();
    const double saving = cost(as_published(processor, state_.target.memory)) -
                          cost(as_published(processor, cheapest));
    cheapest_memory_ = {cheapest, std::max(0.0, saving), cost.cheapest_unheld()};
    cheapest_memory_expires_ = std::chrono::floor<std::chrono::hours>(now) + 1h;
  }
  return cheapest_memory_;
}

bool AdaptiveEstimator::update(const PostProcessors& processors, bool is_warm) {
  const auto span = advance();
  const double cpu_loss = add_cpu_batch(processors.cpu, span);
  const auto highest = std::exchange(highest_memory_, {});
  const bool has_overrun = highest > state_.target.memory &&
                           highest > as_published(processors.memory, state_.target.memory);
  auto memory = cheapest_memory(processors.memory);
  // Usage that stays high sets no new peak. Renew the peak's time, so the target still covers it.
  if (has_overrun || highest > memory.unheld) {
    state_.memory.days.back().peak_at = memory_time();
    if (has_overrun || highest > memory.cheapest) cheapest_memory_expires_ = {};
    memory = cheapest_memory(processors.memory);
  }

  const PerResource<Amount> cheapest_requests{cheapest_cpu(processors.cpu), memory.cheapest};
  PerResource<bool> would_resize;
  for (const auto resource : all_resources) {
    auto& target = state_.target[resource];
    const auto cheapest = cheapest_requests[resource];
    would_resize[resource] =
        target != cheapest && target != Amount{} &&
        as_published(processors[resource], target) != as_published(processors[resource], cheapest);
    if (!would_resize[resource]) target = cheapest;
  }

  const auto share_of = [&](Duration whole) { return to_seconds(span) / to_seconds(whole); };
  state_.regret = std::max(0.0, state_.regret * std::exp2(-share_of(tuning::regret_half_life)) +
                                    cpu_loss * share_of(tuning::cpu_resize_price) +
                                    memory.saving * share_of(tuning::memory_resize_price));
  const bool is_due = !is_warm || state_.regret > 1 || (has_overrun && would_resize.memory);
  if (!is_due) return false;
  state_.target = cheapest_requests;
  state_.regret = cheapest_memory_.saving = 0;
  return is_warm;
}

std::optional<Estimate> AdaptiveEstimator::estimate_by_cost(Resource resource) const {
  const auto target = state_.target[resource];
  if (target == Amount{}) return std::nullopt;
  auto lower = std::min(target, plus(times(target, 1 / tuning::room_below), {1}));
  if (resource == Resource::memory) {
    lower = std::clamp(held_peak(state_.memory, memory_time()), lower, target);
  }
  return Estimate{target, lower, times(target, tuning::room_above)};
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
  auto found = estimate_by_cost(resource);
  if (!found || !is_warm(input.history, rules)) {
    if (recorder) {
      recorder.add("warmUp",
                   fmt::format("the adaptive estimator takes over when there is {} of history",
                               kube::format_duration(warm_up_of(rules))));
    }
    return HistogramEstimator{}.estimate(input, recorder);
  }
  if (recorder) explain(input.processor, recorder);
  // The warm-up may have passed with few samples, which are too few to shrink a pod.
  const double confidence = input.confidence();
  if (confidence < 1) found->upper = times(found->upper, 1 / confidence);
  if (resource == Resource::cpu || !has_recent_oom(input.history_rules)) return *found;

  const auto least = HistogramEstimator{}.estimate(input, {});
  if (recorder && least.target > found->target) {
    recorder.add("afterOom",
                 fmt::format("raised to the histogram estimator's {}, because memory ran out at {}",
                             recorder.show(least.target), kube::format_time(state_.last_oom)),
                 least.target);
  }
  return {std::max(found->target, least.target), std::max(found->lower, least.lower),
          std::max(found->upper, least.upper)};
}

}  // namespace plumb::sizing
