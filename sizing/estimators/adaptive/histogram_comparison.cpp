#include "sizing/estimators/adaptive/histogram_comparison.hpp"

#include <cmath>

#include "sizing/estimators/adaptive/tuning.hpp"
#include "sizing/settings/update_rules.hpp"

namespace plumb::sizing {

Amount as_published(const std::optional<PostProcessor>& processor, Amount target) {
  if (!processor) return {};
  return kube::amount_of(processor->resource, *processor->capped(processor->uncapped(target)));
}

bool HistogramComparison::follow(const PerResource<Estimate>& estimates,
                                 const PostProcessors& processors, Time now) {
  bool is_outside_bounds = false;
  double change = 0;
  for (const auto resource : all_resources) {
    const auto& [target, lower, upper] = estimates[resource];
    if (request[resource] == target) continue;
    const auto published = [&](Amount amount) {
      return as_published(processors[resource], amount);
    };
    const auto has = published(request[resource]);
    const auto wanted = published(target);
    if (request[resource] == Amount{} || has == wanted) {
      request[resource] = target;
      continue;
    }
    is_outside_bounds |= has < published(lower) || has > published(upper);
    change += static_cast<double>(std::abs(has.value - wanted.value)) /
              static_cast<double>(std::max<std::int64_t>(has.value, 1));
  }
  static const UpdateRules defaults;
  if (!is_outside_bounds &&
      (change < defaults.update_threshold || now - resized_at < defaults.lifetime_threshold)) {
    return false;
  }
  request = {estimates.cpu.target, estimates.memory.target};
  resized_at = now;
  return true;
}

void HistogramComparison::age(Duration span) {
  const double left = std::exp2(-to_seconds(span) / to_seconds(tuning::comparison_half_life));
  spare_resizes *= left;
  spare_demand *= left;
}

}  // namespace plumb::sizing
