#include "sizing/estimators/adaptive/cpu_cost.hpp"

#include <cmath>

#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {
namespace {

/// In millicores. Stored curves depend on it.
constexpr auto cpu_levels = [] {
  std::array<double, ShortfallCurve::most_levels + 1> levels{};
  for (std::int64_t level = 0; auto& each : levels) {
    each = static_cast<double>(level);
    level = next_level(level, tuning::cpu_step_percent);
  }
  return levels;
}();
static_assert(cpu_levels.back() >= 1'000'000);

double at_level(const std::vector<double>& values, std::size_t level) {
  return level < values.size() ? values[level] : 0;
}

double shortfall_at(const std::vector<double>& by_level, double request) {
  if (request >= cpu_levels.back()) return 0;
  const auto above =
      static_cast<std::size_t>(std::ranges::upper_bound(cpu_levels, request) - cpu_levels.begin());
  const auto below = above - 1;
  return std::lerp(at_level(by_level, below), at_level(by_level, above),
                   (request - cpu_levels[below]) / (cpu_levels[above] - cpu_levels[below]));
}

double mixed(double long_run, double recent) {
  return long_run + tuning::cpu_recent_share * (recent - long_run);
}

}  // namespace

void CpuBatch::add(Amount used, double weight) {
  const double millicores = std::min(static_cast<double>(used.value), cpu_levels.back());
  const auto levels = std::ranges::lower_bound(cpu_levels, millicores) - cpu_levels.begin();
  sums_.resize(std::max(sums_.size(), static_cast<std::size_t>(levels)));
  for (std::size_t level = 0; cpu_levels[level] < millicores; ++level) {
    sums_[level] += weight * (millicores - cpu_levels[level]);
  }
  weight_ += weight;
}

void CpuBatch::clear() {
  sums_.clear();
  weight_ = 0;
}

double CpuBatch::shortfall(Amount request) const {
  return shortfall_at(sums_, static_cast<double>(request.value)) / weight_;
}

void CpuBatch::fold_into(ShortfallCurve& curve, Duration span, Duration half_life) const {
  constexpr double negligible_millicores = 1e-6;
  const double seconds = to_seconds(span);
  const double total =
      to_seconds(curve.weight) * std::exp2(-seconds / to_seconds(half_life)) + seconds;
  curve.weight = from_seconds(total);
  const double share = seconds / total;

  auto& means = curve.by_level;
  for (auto& mean : means) mean *= 1 - share;
  if (means.size() < sums_.size()) {
    means.reserve(sums_.size());
    means.resize(sums_.size());
  }
  const double scale = share / weight_;
  for (std::size_t level = 0; level < sums_.size(); ++level) means[level] += scale * sums_[level];
  while (!means.empty() && means.back() < negligible_millicores) means.pop_back();
}

CpuCost::CpuCost(const AdaptiveState& state, Amount floor)
    : state_(state),
      floor_(floor),
      demand_(std::max(at_level(state.cpu_long.by_level, 0), 1.0)),
      typical_(std::max(demand_, static_cast<double>(floor.value))),
      unevenness_(shortfall_at(state.cpu_long.by_level, typical_) / demand_),
      price_(tuning::shortfall_price * std::sqrt(1 + demand_ / tuning::small_workload_millicores) /
             std::cbrt(unevenness_ + tuning::least_unevenness)) {}

Amount CpuCost::mean() const { return {std::llround(at_level(state_.cpu_long.by_level, 0))}; }

double CpuCost::unmet(Amount request) const {
  const auto millicores = static_cast<double>(request.value);
  return mixed(shortfall_at(state_.cpu_long.by_level, millicores),
               shortfall_at(state_.cpu_recent.by_level, millicores)) /
         demand_;
}

double CpuCost::operator()(Amount request, const CpuBatch& batch) const {
  return static_cast<double>(request.value) / typical_ +
         price_ * batch.shortfall(request) / demand_;
}

double CpuCost::expected_shortfall(std::size_t level) const {
  return mixed(at_level(state_.cpu_long.by_level, level),
               at_level(state_.cpu_recent.by_level, level));
}

/// The cost is convex, so the highest step that lowers it ends at the minimum.
Amount CpuCost::cheapest() const {
  const double worth = price_ * typical_ / demand_;
  const auto step_pays = [&](std::size_t level) {
    return worth * (expected_shortfall(level) - expected_shortfall(level + 1)) >
           cpu_levels[level + 1] - cpu_levels[level];
  };
  auto level = std::max(state_.cpu_long.by_level.size(), state_.cpu_recent.by_level.size());
  while (level > 0 && !step_pays(level - 1)) --level;
  const Amount with_margin{std::llround(cpu_levels[level]) * (100 + tuning::cpu_margin_percent) /
                           100};
  return std::max({floor_, Amount{1}, with_margin});
}

}  // namespace plumb::sizing
