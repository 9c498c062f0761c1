#include "sizing/estimators/adaptive/shortfall_curve.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace plumb::sizing {
namespace {

/// In millicores. Stored curves depend on it.
constexpr auto cpu_levels = [] {
  std::array<double, ShortfallCurve::most_levels + 1> levels{};
  for (std::int64_t level = 0; auto& each : levels) {
    each = static_cast<double>(level);
    level += std::max<std::int64_t>(1, level * 8 / 100);
  }
  return levels;
}();
static_assert(cpu_levels.back() >= 1'000'000);

double at_level(const std::vector<double>& values, std::size_t level) {
  return level < values.size() ? values[level] : 0;
}

double between_levels(const std::vector<double>& by_level, Amount request) {
  const auto millicores = static_cast<double>(request.value);
  if (millicores >= cpu_levels.back()) return 0;
  const auto above = static_cast<std::size_t>(std::ranges::upper_bound(cpu_levels, millicores) -
                                              cpu_levels.begin());
  const auto below = above - 1;
  return std::lerp(at_level(by_level, below), at_level(by_level, above),
                   (millicores - cpu_levels[below]) / (cpu_levels[above] - cpu_levels[below]));
}

/// The share of the time that usage is above a request between this level and the next.
double time_above(const std::vector<double>& by_level, std::size_t level) {
  return (at_level(by_level, level) - at_level(by_level, level + 1)) /
         (cpu_levels[level + 1] - cpu_levels[level]);
}

}  // namespace

double ShortfallCurve::unmet(Amount request) const { return between_levels(by_level, request); }

Amount ShortfallCurve::least_request(double most_unmet) const {
  auto level = by_level.size();
  while (level > 0 && by_level[level - 1] <= most_unmet) --level;
  if (level-- == 0) return {};
  const double rest = (by_level[level] - most_unmet) / time_above(by_level, level);
  return {std::llround(std::ceil(cpu_levels[level] + rest))};
}

Amount ShortfallCurve::percentile(double fraction) const {
  auto level = by_level.size();
  while (level > 0 && time_above(by_level, level - 1) <= 1 - fraction) --level;
  // Usage that is always a little above a level looks like usage that is seldom at the next.
  const double rest = at_level(by_level, level) - at_level(by_level, level + 1);
  return {std::llround(cpu_levels[level] + rest)};
}

void ShortfallCurve::lower_to(Amount most) {
  const double above = unmet(most);
  for (auto& shortfall : by_level) shortfall -= above;
  while (!by_level.empty() && by_level.back() <= 0) by_level.pop_back();
}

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

double CpuBatch::unmet(Amount request) const { return between_levels(sums_, request) / weight_; }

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

}  // namespace plumb::sizing
