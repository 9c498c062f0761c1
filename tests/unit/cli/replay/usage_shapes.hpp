#pragma once

#include <cmath>
#include <numbers>
#include <random>

#include "cli/replay/replay.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::objects {

/// One generated workload. The seed decides its size, noise, sampling interval and timing.
class ShapedUsage {
 public:
  static constexpr Duration length = 24h * 23;

  /// Usage at an age, as multiples of the workload's size.
  using Factors = std::function<PerResource<double>(Duration)>;
  using Shape = Factors (*)(ShapedUsage&);

  ShapedUsage(Shape shape, unsigned seed) : random_(seeded(seed)) {
    constexpr std::array<Duration, 4> intervals{5min, 15min, 1min, 10min};
    constexpr std::array noises{0.0, 0.02, 0.05, 0.1, 0.2};
    interval = intervals[seed % intervals.size()];
    cpu_noise = noises[seed % noises.size()];
    size = {100 * std::pow(80, between(0, 1)), 3e8 * std::pow(50, between(0, 1))};
    rise = {between(2, 6), between(1.3, 2.5)};
    phase_ = between(0h, 24h * 7);
    change_at = between(24h * 6, 24h * 14);
    factors_ = shape(*this);
  }

  double between(double least, double most) {
    return std::uniform_real_distribution{least, most}(random_);
  }
  Duration between(Duration least, Duration most) {
    return from_seconds(between(to_seconds(least), to_seconds(most)));
  }

  /// How far into a cycle of that length the workload is.
  Duration within(Duration cycle, Duration age) const { return (age + phase_) % cycle; }
  PerResource<double> risen_if(bool is_high) const {
    return is_high ? rise : PerResource<double>{1, 1};
  }

  /// Memory is a quarter as noisy as CPU.
  cli::Reading reading(Duration age) {
    const auto factors = factors_(age);
    const auto noisy = [&](double amount, double noise) {
      return Amount{std::llround(amount * std::max(0.0, 1 + noise * normal_(random_)))};
    };
    return {new_year + age,
            {noisy(size.cpu * factors.cpu, cpu_noise),
             noisy(size.memory * factors.memory, cpu_noise / 4)}};
  }

  Duration interval{};
  double cpu_noise = 0;
  PerResource<double> size;
  /// For the shapes that have two levels, and for those that change once.
  PerResource<double> rise;
  Duration change_at{};

 private:
  static std::mt19937 seeded(unsigned seed) {
    std::seed_seq sequence{seed};
    return std::mt19937{sequence};
  }

  std::mt19937 random_;
  std::normal_distribution<> normal_;
  Duration phase_{};
  Factors factors_;
};

namespace shapes {

using Factors = ShapedUsage::Factors;

inline Factors daily_wave(ShapedUsage& it) {
  return [&it, height = it.between(0.2, 0.9)](Duration age) -> PerResource<double> {
    const double wave =
        height * std::sin(2 * std::numbers::pi * to_seconds(it.within(24h, age)) / to_seconds(24h));
    return {1 + wave, 1 + wave / 3};
  };
}

inline Factors office_hours(ShapedUsage& it) {
  return [&it, open_for = it.between(8h, 12h)](Duration age) {
    return it.risen_if(it.within(24h * 7, age) < 24h * 5 && it.within(24h, age) < open_for);
  };
}

inline Factors nightly_batch(ShapedUsage& it) {
  return [&it, runs_for = it.between(30min, 5h)](Duration age) {
    return it.risen_if(it.within(24h, age) < runs_for);
  };
}

inline Factors weekly_peak(ShapedUsage& it) {
  return [&it, lasts = it.between(1h, 24h)](Duration age) {
    return it.risen_if(it.within(24h * 7, age) < lasts);
  };
}

inline Factors step_up(ShapedUsage& it) {
  return [&it](Duration age) { return it.risen_if(age >= it.change_at); };
}

inline Factors step_down(ShapedUsage& it) {
  return [&it](Duration age) { return it.risen_if(age < it.change_at); };
}

/// Some are restarted before the end.
inline Factors slow_leak(ShapedUsage& it) {
  const double per_day = it.between(0.005, 0.15);
  return [per_day, lives = it.between(24h * 4, 24h * 40)](Duration age) -> PerResource<double> {
    return {1, 1 + per_day * to_seconds(age % lives) / to_seconds(24h)};
  };
}

/// Each collection also takes CPU.
inline Factors sawtooth(ShapedUsage& it) {
  return [&it, cycle = it.between(20min, 6h)](Duration age) -> PerResource<double> {
    const auto since = it.within(cycle, age);
    return {since < 1min ? 1.5 : 1,
            std::lerp(1, it.rise.memory, to_seconds(since) / to_seconds(cycle))};
  };
}

inline Factors spike_at_each_start(ShapedUsage& it) {
  const auto takes = std::max(it.interval, it.between(1min, 10min));
  return [&it, takes, lives = it.between(6h, 72h)](Duration age) -> PerResource<double> {
    return {it.within(lives, age) < takes ? 2 * it.rise.cpu : 1, 1};
  };
}

}  // namespace shapes
}  // namespace plumb::objects
