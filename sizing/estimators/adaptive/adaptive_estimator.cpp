#include "sizing/estimators/adaptive/adaptive_estimator.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {
namespace {

/// What a pod would get of a target. Zero if the resource is not controlled.
Amount as_published(const std::optional<Finisher>& finisher, Amount target) {
  if (!finisher) return {};
  return kube::amount_of(finisher->resource, *finisher->capped(finisher->uncapped(target)));
}

Amount floor_of(const std::optional<Finisher>& finisher) {
  return finisher ? finisher->floor : Amount{};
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
  state_.settled = std::min(state_.settled, now);
  state_.last_oom = std::min(state_.last_oom, now);
  state_.memory.end = std::min(state_.memory.end, now + 24h);
  for (auto& day : state_.memory.days) day.peak_at = std::min(day.peak_at, now);
  *this = AdaptiveEstimator{std::move(state_)};
}

void AdaptiveEstimator::start_from(const ContainerHistory& history, const HistoryRules& rules) {
  const auto last = *history.last_sample();
  state_.settled = last;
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
  if (add_reading(state_.memory, *sample.used.memory, sample.at)) memory_offer_ends_ = {};
}

void AdaptiveEstimator::add_oom(Amount peak, Time at) {
  state_.last_oom = std::max(state_.last_oom, at);
  highest_memory_ = std::max(highest_memory_, peak);
  add_peak(state_.memory, peak, at);
  memory_offer_ends_ = {};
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
    memory_offer_ends_ = {};
  }
}

/// Gives the time for which the new samples count. A gap is not time in which they were seen, so
/// the pace may at most double.
Duration AdaptiveEstimator::advance() {
  if (newest_ <= state_.settled) return {};
  const auto gap = newest_ - std::exchange(state_.settled, newest_);
  state_.pace = std::min<Duration>({gap, 2 * std::max<Duration>(state_.pace, 1min), 24h});
  return state_.pace;
}

/// A kill may be later than any sample.
Time AdaptiveEstimator::memory_time() const { return std::max(state_.settled, state_.last_oom); }

Amount AdaptiveEstimator::cheapest_cpu(const std::optional<Finisher>& finisher) const {
  return state_.cpu_long.weight == 0s ? Amount{} : CpuCost{state_, floor_of(finisher)}.cheapest();
}

/// Learns the batch. Gives how much more the target cost during it than the request that had looked
/// cheapest before, which may be negative. So a spike that is over by the next read earns no
/// resize.
double AdaptiveEstimator::weigh_cpu(const std::optional<Finisher>& finisher, Duration span) {
  if (span == 0s || cpu_batch_.empty()) return 0;
  const auto rival = cheapest_cpu(finisher);
  cpu_batch_.fold_into(state_.cpu_long, span, tuning::cpu_long_half_life);
  cpu_batch_.fold_into(state_.cpu_recent, span, tuning::cpu_recent_half_life);
  double loss = 0;
  if (rival != state_.target.cpu) {
    const CpuCost cost{state_, floor_of(finisher)};
    loss = cost(as_published(finisher, state_.target.cpu), cpu_batch_) -
           cost(as_published(finisher, rival), cpu_batch_);
  }
  cpu_batch_.clear();
  return loss;
}

AdaptiveEstimator::MemoryOffer AdaptiveEstimator::memory_offer(
    const std::optional<Finisher>& finisher) {
  const auto now = memory_time();
  if (now >= memory_offer_ends_ && !state_.memory.days.empty()) {
    const MemoryCost cost{state_.memory, floor_of(finisher), now};
    const auto cheapest = cost.cheapest();
    const double saving =
        cost(as_published(finisher, state_.target.memory)) - cost(as_published(finisher, cheapest));
    memory_offer_ = {cheapest, std::max(0.0, saving), cost.cheapest_unheld()};
    memory_offer_ends_ = std::chrono::floor<std::chrono::hours>(now) + 1h;
  }
  return memory_offer_;
}

bool AdaptiveEstimator::update(const Finishers& finishers, bool is_warm) {
  const auto span = advance();
  const double cpu_loss = weigh_cpu(finishers.cpu, span);
  const auto highest = std::exchange(highest_memory_, {});
  const bool has_overrun = highest > state_.target.memory &&
                           highest > as_published(finishers.memory, state_.target.memory);
  auto memory = memory_offer(finishers.memory);
  // Usage that stays high sets no new peak, and would be gambled on once the hold had run out.
  if (has_overrun || highest > memory.unheld) {
    state_.memory.days.back().peak_at = memory_time();
    if (has_overrun || highest > memory.cheapest) memory_offer_ends_ = {};
    memory = memory_offer(finishers.memory);
  }

  const PerResource<Amount> offered{cheapest_cpu(finishers.cpu), memory.cheapest};
  PerResource<bool> would_resize;
  for (const auto resource : all_resources) {
    auto& target = state_.target[resource];
    const auto cheapest = offered[resource];
    would_resize[resource] =
        target != cheapest && target != Amount{} &&
        as_published(finishers[resource], target) != as_published(finishers[resource], cheapest);
    if (!would_resize[resource]) target = cheapest;
  }

  const auto share_of = [&](Duration whole) { return to_seconds(span) / to_seconds(whole); };
  state_.regret = std::max(0.0, state_.regret * std::exp2(-share_of(tuning::regret_half_life)) +
                                    cpu_loss * share_of(tuning::cpu_resize_price) +
                                    memory.saving * share_of(tuning::memory_resize_price));
  const bool is_due = !is_warm || state_.regret > 1 || (has_overrun && would_resize.memory);
  if (!is_due) return false;
  state_.target = offered;
  state_.regret = memory_offer_.saving = 0;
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
         state_.settled - state_.last_oom < rules.memory_window + 4 * rules.half_life.memory;
}

Estimate AdaptiveEstimator::estimate(const EstimatorInput& input, const Trail& trail) const {
  const auto& rules = input.finisher.rules;
  const auto resource = input.finisher.resource;
  auto found = estimate_by_cost(resource);
  if (!found || !is_warm(input.history, rules)) {
    if (trail) {
      trail.add("warmUp",
                fmt::format("the adaptive estimator takes over when there is {} of history",
                            kube::format_duration(warm_up_of(rules))));
    }
    return HistogramEstimator{}.estimate(input, trail);
  }
  if (trail) explain(input.finisher, trail);
  // The warm-up may have passed with few samples, which are too few to shrink a pod.
  const double confidence = input.confidence();
  if (confidence < 1) found->upper = times(found->upper, 1 / confidence);
  if (resource == Resource::cpu || !has_recent_oom(input.history_rules)) return *found;

  const auto least = HistogramEstimator{}.estimate(input, {});
  if (trail && least.target > found->target) {
    trail.add("afterOom",
              fmt::format("raised to the histogram estimator's {}, because memory ran out at {}",
                          trail.show(least.target), kube::format_time(state_.last_oom)),
              least.target);
  }
  return {std::max(found->target, least.target), std::max(found->lower, least.lower),
          std::max(found->upper, least.upper)};
}

}  // namespace plumb::sizing
