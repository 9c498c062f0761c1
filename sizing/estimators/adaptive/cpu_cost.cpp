#include "sizing/estimators/adaptive/cpu_cost.hpp"

#include <cmath>

#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {
namespace {

/// In millicores. Stored curves depend on it.
constexpr auto cpu_ladder = [] {
  std::array<double, ShortfallCurve::most_rungs + 1> rungs{};
  for (std::int64_t rung = 0; auto& each : rungs) {
    each = static_cast<double>(rung);
    rung = next_rung(rung, tuning::cpu_step_percent);
  }
  return rungs;
}();
static_assert(cpu_ladder.back() >= 1'000'000);

double at_rung(const std::vector<double>& values, std::size_t rung) {
  return rung < values.size() ? values[rung] : 0;
}

double shortfall_at(const std::vector<double>& by_rung, double request) {
  if (request >= cpu_ladder.back()) return 0;
  const auto above =
      static_cast<std::size_t>(std::ranges::upper_bound(cpu_ladder, request) - cpu_ladder.begin());
  const auto below = above - 1;
  return std::lerp(at_rung(by_rung, below), at_rung(by_rung, above),
                   (request - cpu_ladder[below]) / (cpu_ladder[above] - cpu_ladder[below]));
}

double mixed(double long_run, double recent) {
  return long_run + tuning::cpu_recent_share * (recent - long_run);
}

}  // namespace

void CpuBatch::add(Amount used, double weight) {
  const double millicores = std::min(static_cast<double>(used.value), cpu_ladder.back());
  const auto rungs = std::ranges::lower_bound(cpu_ladder, millicores) - cpu_ladder.begin();
  sums_.resize(std::max(sums_.size(), static_cast<std::size_t>(rungs)));
  for (std::size_t rung = 0; cpu_ladder[rung] < millicores; ++rung) {
    sums_[rung] += weight * (millicores - cpu_ladder[rung]);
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

  auto& means = curve.by_rung;
  for (auto& mean : means) mean *= 1 - share;
  if (means.size() < sums_.size()) {
    means.reserve(sums_.size());
    means.resize(sums_.size());
  }
  const double scale = share / weight_;
  for (std::size_t rung = 0; rung < sums_.size(); ++rung) means[rung] += scale * sums_[rung];
  while (!means.empty() && means.back() < negligible_millicores) means.pop_back();
}

CpuCost::CpuCost(const AdaptiveState& state, Amount floor)
    : state_(state),
      floor_(floor),
      demand_(std::max(at_rung(state.cpu_long.by_rung, 0), 1.0)),
      typical_(std::max(demand_, static_cast<double>(floor.value))),
      unevenness_(shortfall_at(state.cpu_long.by_rung, typical_) / demand_),
      price_(tuning::shortfall_price * std::sqrt(1 + demand_ / tuning::small_workload_millicores) /
             std::cbrt(unevenness_ + tuning::least_unevenness)) {}

Amount CpuCost::mean() const { return {std::llround(at_rung(state_.cpu_long.by_rung, 0))}; }

double CpuCost::unmet(Amount request) const {
  const auto millicores = static_cast<double>(request.value);
  return mixed(shortfall_at(state_.cpu_long.by_rung, millicores),
               shortfall_at(state_.cpu_recent.by_rung, millicores)) /
         demand_;
}

double CpuCost::operator()(Amount request, const CpuBatch& batch) const {
  return static_cast<double>(request.value) / typical_ +
         price_ * batch.shortfall(request) / demand_;
}

double CpuCost::expected_shortfall(std::size_t rung) const {
  return mixed(at_rung(state_.cpu_long.by_rung, rung), at_rung(state_.cpu_recent.by_rung, rung));
}

/// The cost is convex, so every step below the highest one that pays does so too.
Amount CpuCost::cheapest() const {
  const double worth = price_ * typical_ / demand_;
  const auto step_pays = [&](std::size_t rung) {
    return worth * (expected_shortfall(rung) - expected_shortfall(rung + 1)) >
           cpu_ladder[rung + 1] - cpu_ladder[rung];
  };
  auto rung = std::max(state_.cpu_long.by_rung.size(), state_.cpu_recent.by_rung.size());
  while (rung > 0 && !step_pays(rung - 1)) --rung;
  const Amount with_margin{std::llround(cpu_ladder[rung]) * (100 + tuning::cpu_margin_percent) /
                           100};
  return std::max({floor_, Amount{1}, with_margin});
}

}  // namespace plumb::sizing
