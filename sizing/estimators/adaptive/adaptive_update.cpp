// When the adaptive estimator's targets move, and to what.
#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {
namespace {

/// Zero for a resource that has no data or is not controlled.
PerResource<Estimate> histogram_estimates(const UpdateInput& input) {
  const auto estimate = [&](const Histogram& usage, const std::optional<PostProcessor>& processor) {
    if (!processor || usage.empty()) return Estimate{};
    return HistogramEstimator{}.estimate({input.history, input.history_rules, usage, *processor},
                                         {});
  };
  return {estimate(input.history.cpu(), input.processors.cpu),
          estimate(input.history.memory().histogram(input.history_rules), input.processors.memory)};
}

bool is_far_below(Amount amount, Amount other) {
  return times(amount, tuning::least_change) < other;
}

double share_of(Duration part, Duration whole) { return to_seconds(part) / to_seconds(whole); }

}  // namespace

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

CpuChoice AdaptiveEstimator::cpu_choice(const PostProcessor& processor,
                                        Amount histogram_target) const {
  return choose_cpu(state_.cpu, state_.histogram, histogram_target, state_.target.cpu,
                    processor.floor);
}

/// Compares the target with the histogram estimator's request, and with the request that was wanted
/// before the batch. So a spike that is over by the next read adds nothing to the regret.
void AdaptiveEstimator::score_cpu_batch(const PostProcessor& processor, Amount histogram_target,
                                        Duration span) {
  auto& histogram = state_.histogram;
  if (state_.target.cpu == Amount{} || histogram.request.cpu == Amount{}) return;
  const auto cost = [&](Amount target) {
    return cpu_cost(as_published(processor, target), cpu_batch_, state_.cpu, processor.floor);
  };
  state_.regret +=
      (cost(state_.target.cpu) - cost(cpu_choice(processor, histogram_target).wanted)) *
      share_of(span, tuning::cpu_resize_price);
  const auto unmet = [&](Amount target) {
    return cpu_batch_.unmet(as_published(processor, target));
  };
  histogram.spare_demand +=
      (unmet(histogram.request.cpu) - unmet(state_.in_force().cpu)) * share_of(span, 1h);
}

AdaptiveEstimator::Proposal AdaptiveEstimator::propose_cpu(const PostProcessor& processor,
                                                           Amount histogram_target) {
  if (state_.cpu.long_run.weight == 0s) return {};
  const bool has_dropped = state_.cpu.follow_drop();
  // The balance is of usage that is gone, and is out of scale now.
  if (has_dropped) state_.histogram.spare_demand = std::max(state_.histogram.spare_demand, 0.0);
  const auto choice = cpu_choice(processor, histogram_target);
  const auto target = state_.target.cpu;
  if (target == Amount{}) return {choice.wanted};

  const bool is_too_low =
      as_published(processor, choice.least) >
      times(as_published(processor, std::max(target, state_.in_force().cpu)), tuning::noise);
  const bool is_too_high = has_dropped && is_far_below(choice.wanted, target);
  const double hundredth_of_a_day = 0.01 * 24 * state_.cpu.long_run.mean();
  const bool inherited_falls_short = state_.inherited &&
                                     target > times(state_.inherited->cpu, tuning::noise) &&
                                     state_.histogram.spare_demand < -hundredth_of_a_day;
  // Usage that is growing would soon need the next raise, so a raise is not a small one.
  const auto raised = choice.least > target
                          ? std::min(choice.histogram, times(target, tuning::least_change))
                          : Amount{};
  return {std::max(choice.wanted, raised), is_too_low || is_too_high || inherited_falls_short};
}

AdaptiveEstimator::CheapestMemory AdaptiveEstimator::find_cheapest_memory(
    const PostProcessor& processor) const {
  const MemoryCost cost{state_.memory, processor.floor, memory_time()};
  const auto target = state_.target.memory;
  auto request = cost.cheapest();
  if (target == Amount{}) return {request};
  // A leak would soon need back the room that the last raise has given it.
  if (state_.memory.is_rising()) {
    const auto with_room = times(state_.memory.held_peak(), tuning::full_headroom);
    request = std::max(request, std::min(target, with_room));
  }
  return {request, std::max(0.0, cost(as_published(processor, target)) -
                                     cost(as_published(processor, request)))};
}

AdaptiveEstimator::Proposal AdaptiveEstimator::propose_memory(const PostProcessor& processor,
                                                              Duration span) {
  if (state_.memory.days.empty()) return {};
  const bool has_dropped = !cheapest_memory_ && state_.memory.follow_drop();
  if (!cheapest_memory_) cheapest_memory_ = find_cheapest_memory(processor);
  const auto [cheapest, saving] = *cheapest_memory_;
  state_.regret += saving * share_of(span, tuning::memory_resize_price);

  const auto exceeds = [&](Amount used, Amount target) {
    return target > Amount{} && used > target && used > as_published(processor, target);
  };
  const auto in_force = state_.in_force().memory;
  // An inherited target is too low only if the estimator's own first choice has become so too.
  const auto highest_target =
      state_.target.memory > Amount{} ? std::max(state_.target.memory, in_force) : Amount{};
  if (exceeds(times(highest_memory_, tuning::noise), highest_target) ||
      exceeds(highest_memory_, in_force)) {
    return {std::max(cheapest, times(highest_memory_, tuning::full_headroom)), true};
  }
  const bool is_too_low = exceeds(times(cheapest, 1 / tuning::noise), highest_target);
  const bool is_too_high = has_dropped && is_far_below(cheapest, state_.target.memory);
  return {cheapest, is_too_low || is_too_high};
}

/// Takes in the batch.
PerResource<AdaptiveEstimator::Proposal> AdaptiveEstimator::propose(const UpdateInput& input) {
  const auto& [cpu, memory] = input.processors;
  const auto histogram = histogram_estimates(input);
  const auto span = advance();
  state_.histogram.age(span);
  state_.regret *= std::exp2(-share_of(span, tuning::regret_half_life));
  if (span > 0s && !cpu_batch_.empty()) {
    if (cpu && input.is_warm) score_cpu_batch(*cpu, histogram.cpu.target, span);
    // What the histogram estimator misses before it has seen a daily pattern, it will not miss
    // again.
    if (input.history.span() < tuning::lasting_drop)
      state_.histogram.spare_demand = std::min(state_.histogram.spare_demand, 0.0);
    state_.cpu.add(cpu_batch_, span, state_.last_batch);
    cpu_batch_.clear();
  }
  if (state_.histogram.follow(histogram, input.processors, memory_time()) && input.is_warm)
    ++state_.histogram.spare_resizes;

  const PerResource<Proposal> proposals{cpu ? propose_cpu(*cpu, histogram.cpu.target) : Proposal{},
                                        memory ? propose_memory(*memory, span) : Proposal{}};
  highest_memory_ = {};
  state_.regret = std::max(state_.regret, 0.0);
  return proposals;
}

/// The first release could take weeks to follow a drop.
bool AdaptiveEstimator::inherited_too_much(Resource resource, Amount wanted) const {
  return state_.inherited && state_.cpu.hours.peaks.size() == HourlyPeaks::most_hours &&
         is_far_below(std::max(wanted, state_.histogram.request[resource]),
                      (*state_.inherited)[resource]);
}

bool AdaptiveEstimator::update(const UpdateInput& input) {
  const auto proposals = propose(input);
  bool is_due = !input.is_warm || state_.regret > 1;
  bool would_resize = false;
  for (const auto resource : all_resources) {
    const auto [wanted, is_urgent] = proposals[resource];
    const auto& processor = input.processors[resource];
    const auto in_force = state_.in_force()[resource];
    const bool changes_pods =
        in_force > Amount{} && as_published(processor, in_force) != as_published(processor, wanted);
    would_resize |= changes_pods;
    is_due |= changes_pods && (is_urgent || inherited_too_much(resource, wanted));
    if (state_.inherited && in_force == Amount{}) (*state_.inherited)[resource] = wanted;

    // A first target needs no resize, nor does one that a policy or a floor overrides.
    auto& target = state_.target[resource];
    if ((!changes_pods || target == Amount{}) &&
        (is_urgent || is_far_below(wanted, target) || is_far_below(target, wanted))) {
      target = wanted;
      cheapest_memory_.reset();
    }
  }
  if (!is_due) return false;
  state_.target = {proposals.cpu.wanted, proposals.memory.wanted};
  state_.inherited.reset();
  state_.regret = 0;
  cheapest_memory_.reset();
  if (!input.is_warm || !would_resize) return false;
  --state_.histogram.spare_resizes;
  return true;
}

}  // namespace plumb::sizing
