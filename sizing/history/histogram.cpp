#include "sizing/history/histogram.hpp"

#include <algorithm>
#include <numeric>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

constexpr double growth = 1.05;
constexpr PerResource<double> first_width{0.01, 1e7};
constexpr std::size_t last_bucket = kube::histogram_buckets - 1;
constexpr double negligible_weight = 0.0001;
constexpr int half_lives_before_rebase = 100;
constexpr double heaviest_saved_weight = 10000;

/// By square-and-multiply: `std::pow` rounds differently, and would move some bucket ends by a
/// byte.
constexpr double growth_to_the(std::size_t exponent) {
  double power = 1;
  for (double square = growth; exponent > 0; exponent >>= 1U) {
    if (exponent & 1U) power *= square;
    square *= square;
  }
  return power;
}

/// Multiples are counted from the year 1, as in stored checkpoints.
Time nearest_multiple(Time time, Duration step) {
  constexpr Int128 year_one_to_epoch = Int128{62'135'596'800} * 1'000'000'000;
  const Duration past{static_cast<Duration::rep>(
      (time.time_since_epoch().count() + year_one_to_epoch) % step.count())};
  return past < step - past ? time - past : time - past + step;
}

double in_half_lives(Duration span, Duration half_life) {
  return static_cast<double>(span.count()) / static_cast<double>(half_life.count());
}

}  // namespace

std::size_t bucket_of(Resource resource, Amount amount) {
  const double value = in_units(resource, amount);
  if (value < first_width[resource]) return 0;
  const double position =
      std::log(value * (growth - 1) / first_width[resource] + 1) / std::log(growth);
  return std::min(last_bucket, static_cast<std::size_t>(position));
}

Amount bucket_start(Resource resource, std::size_t bucket) {
  return from_units(resource, first_width[resource] * (growth_to_the(bucket) - 1) / (growth - 1));
}

Histogram::Histogram(Resource resource, const kube::SavedHistogram& saved)
    : reference_(saved.reference), resource_(resource) {
  std::uint64_t sum = 0;
  for (const auto& bucket : saved.buckets) sum += bucket.weight;
  if (sum == 0) return;
  total_ = saved.total_weight;
  weight_of(saved.buckets.front().index);
  weight_of(saved.buckets.back().index);
  for (const auto& [index, weight] : saved.buckets) {
    weight_of(index) = weight * (total_ / static_cast<double>(sum));
  }
}

double& Histogram::weight_of(std::size_t bucket) {
  if (weights_.empty()) first_bucket_ = static_cast<std::uint8_t>(bucket);
  // Reserving first stops the vector from doubling: there are many, and they grow rarely.
  if (bucket < first_bucket_) {
    weights_.reserve(weights_.size() + first_bucket_ - bucket);
    weights_.insert(weights_.begin(), first_bucket_ - bucket, 0.0);
    first_bucket_ = static_cast<std::uint8_t>(bucket);
  }
  const std::size_t position = bucket - first_bucket_;
  if (position >= weights_.size()) {
    weights_.reserve(position + 1);
    weights_.resize(position + 1);
  }
  return weights_[position];
}

std::pair<std::size_t, std::size_t> Histogram::significant_range() const {
  std::size_t begin = 0;
  std::size_t end = weights_.size();
  while (begin < end && weights_[begin] < negligible_weight) ++begin;
  while (begin < end && weights_[end - 1] < negligible_weight) --end;
  return {begin, end};
}

bool Histogram::empty() const {
  const auto [begin, end] = significant_range();
  return begin == end;
}

void Histogram::rebase(Time to, Duration half_life) {
  if (reference_ && *reference_ >= to) return;
  constexpr double vanishing_exponent = -2000;
  const double exponent = reference_ ? std::floor(in_half_lives(*reference_ - to, half_life) + 0.5)
                                     : vanishing_exponent;
  const double factor = std::ldexp(1.0, static_cast<int>(std::max(exponent, vanishing_exponent)));
  for (auto& weight : weights_) weight *= factor;
  total_ *= factor;
  reference_ = to;

  const auto [begin, end] = significant_range();
  weights_.resize(end);
  weights_.erase(weights_.begin(), weights_.begin() + static_cast<std::ptrdiff_t>(begin));
  first_bucket_ = static_cast<std::uint8_t>(first_bucket_ + begin);
}

void Histogram::advance_to(Time at, Duration half_life) {
  if (!std::exchange(has_sampled_, true) ||
      (at - *reference_).count() > Int128{half_life.count()} * half_lives_before_rebase) {
    rebase(nearest_multiple(at, half_life), half_life);
  }
}

void Histogram::add(Amount amount, double weight, Time at, Duration half_life) {
  advance_to(at, half_life);
  weight *= std::exp2(in_half_lives(at - *reference_, half_life));
  weight_of(bucket_of(resource_, amount)) += weight;
  total_ += weight;
}

void Histogram::merge(Histogram other, Duration half_life) {
  if (!other.reference_) return;
  rebase(*other.reference_, half_life);
  other.rebase(*reference_, half_life);
  const auto [begin, end] = other.significant_range();
  for (auto i = begin; i < end; ++i) weight_of(other.first_bucket_ + i) += other.weights_[i];
  total_ += other.total_;
}

Amount Histogram::percentile(double fraction) const {
  auto [at, end] = significant_range();
  if (at == end) return {};
  const double wanted = fraction * total_;
  for (double sum = weights_[at]; sum < wanted && at + 1 < end;) sum += weights_[++at];
  return bucket_start(resource_, std::min(first_bucket_ + at + 1, last_bucket));
}

kube::SavedHistogram Histogram::save() const {
  kube::SavedHistogram saved{.reference = reference_, .total_weight = total_};
  const auto [begin, end] = significant_range();
  if (begin == end) return saved;
  const double scale = heaviest_saved_weight / std::ranges::max(weights_);
  for (auto i = begin; i < end; ++i) {
    const auto weight = static_cast<std::uint32_t>(std::floor(weights_[i] * scale + 0.5));
    if (weight > 0)
      saved.buckets.push_back({static_cast<std::uint32_t>(first_bucket_ + i), weight});
  }
  return saved;
}

}  // namespace plumb::sizing
