#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

HistoryRules RecommenderRules::history_for(const kube::VpaSpec& spec, const Name& container) const {
  auto rules = history;
  rules.memory_percentile = target_percentile.memory;
  rules.pods_run_to_completion = spec.targets_jobs();
  const auto& given = spec.policy_for(container).overrides;
  const auto real = [](const kube::Quantity& quantity) {
    return static_cast<double>(quantity.milli()) / 1000.0;
  };
  constexpr Duration longest_window = 24h * 365;
  if (given.oom_bump_ratio) rules.oom_bump_ratio = real(*given.oom_bump_ratio);
  if (given.oom_min_bump) rules.oom_min_bump_bytes = real(*given.oom_min_bump);
  if (given.memory_window > 0s) {
    rules.memory_window = std::min<Duration>(*given.memory_window, longest_window);
  }
  if (given.memory_window_count > 0) rules.windows_kept = *given.memory_window_count;
  return rules;
}

}  // namespace plumb::sizing
