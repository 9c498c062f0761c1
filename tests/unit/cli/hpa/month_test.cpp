// A month of a workload with an HPA on CPU utilization, beside a twin whose VPA is in mode Off.

#include <numbers>
#include <random>

#include <gmock/gmock.h>

#include "cli/replay/resource_files.hpp"
#include "tests/unit/sizing/hpa/scaled_workload.hpp"

namespace plumb::objects {
namespace {

constexpr Duration month_step = 5min;
constexpr std::int64_t steps_in_a_month = 30 * 24h / month_step;
constexpr std::int32_t fewest_replicas = 2;
constexpr std::int32_t most_replicas = 10;

struct Month {
  /// How often the request that Plumb states moved by 10% or more, in all and after day 10.
  int changes = 0;
  int late_changes = 0;
  /// Decreases within a week after an increase. The first day is left out, since nothing is
  /// lowered in it.
  int reversals = 0;
  /// How far the stated request has been from the twin's, on which no request has had an effect.
  double drift = 0;
  /// Summed over the steps.
  double reserved = 0;
  double twin_reserved = 0;
  /// The steps in which the demand was above the sum of the requests.
  int short_steps = 0;
  int twin_short_steps = 0;
  bool twin_reached_max_replicas = false;
  /// The steps in which it had more pods than the twin.
  int steps_with_more_pods = 0;

  double share_of_twins_cpu() const { return reserved / twin_reserved; }
};

class MonthRun {
 public:
  MonthRun(Amount in_template, std::int32_t percent) {
    for (auto* const one : {&sized_, &twin_}) {
      one->flags.decreases = {};
      one->interval = one->rules.sample_stands_for = month_step;
      one->add_container(fmt::format("{}m/1Gi", in_template.value));
      one->add_hpa({cpu_utilization(percent)}, fewest_replicas, most_replicas);
      one->scale_to(fewest_replicas);
    }
    twin_.vpa.spec.stated_mode = kube::UpdateMode::off;
  }

  /// `per_pod` is what each pod uses without any load. It makes the demand depend on the replicas.
  Month play(const std::function<Amount(std::int64_t step)>& load, Amount per_pod = {}) {
    for (std::int64_t step = 0; step < steps_in_a_month; ++step) {
      const auto shared_load = load(step);
      for (auto* const one : {&sized_, &twin_}) {
        const Amount demand{shared_load.value + per_pod.value * std::ssize(one->pods)};
        one->read({demand}, 1);
        (one == &sized_ ? month_.short_steps : month_.twin_short_steps) +=
            demand > one->reserved() ? 1 : 0;
        if (one == &sized_) one->update();
        one->run_hpa({shared_load.value + per_pod.value * std::ssize(one->pods)});
      }
      month_.reserved += static_cast<double>(sized_.reserved().value);
      month_.twin_reserved += static_cast<double>(twin_.reserved().value);
      month_.steps_with_more_pods += sized_.pods.size() > twin_.pods.size() ? 1 : 0;
      month_.twin_reached_max_replicas |= std::ssize(twin_.pods) == most_replicas;
      if (sized_.now - new_year > 24h) follow_request();
    }
    return month_;
  }

 private:
  static double stated_request(const ScaledWorkload& one) {
    return static_cast<double>(
        sizing::hpa_sizes_in(one.vpa.status.conditions).at(0).requests.cpu.value);
  }

  void follow_request() {
    const auto request = stated_request(sized_);
    month_.drift = std::max(month_.drift, std::abs(request / stated_request(twin_) - 1));
    if (last_request_ == 0) last_request_ = request;
    if (std::abs(request / last_request_ - 1) < 0.1) return;
    ++month_.changes;
    month_.late_changes += sized_.now - new_year > 10 * 24h ? 1 : 0;
    if (request > std::exchange(last_request_, request)) {
      raised_at_ = sized_.now;
    } else if (sized_.now - raised_at_ < 7 * 24h) {
      ++month_.reversals;
    }
  }

  ScaledWorkload sized_;
  ScaledWorkload twin_;
  Month month_;
  double last_request_ = 0;
  Time raised_at_;
};

/// A daily wave with noise, at a third of its height on weekends.
Amount office_hours(double height, std::int64_t step, std::mt19937_64& random) {
  const double days = to_seconds(step * month_step) / to_seconds(24h);
  const double wave = 0.6 - 0.4 * std::cos(2 * std::numbers::pi * days);
  const double noise = 0.95 + static_cast<double>(random() % 1000) / 10'000;
  return {std::lround(height * wave * noise * (static_cast<int>(days) % 7 < 5 ? 1 : 1.0 / 3))};
}

class MonthWithHpa : public testing::TestWithParam<std::int32_t> {};

TEST_P(MonthWithHpa, AWeeklyPatternSettlesWhetherIdleBusyOrAtMaxReplicas) {
  std::mt19937_64 random{1};
  const double at_most_replicas = 1000.0 * most_replicas * GetParam() / 100;
  for (const double share : {0.05, 0.5, 2.0}) {
    const auto month = MonthRun{{1000}, GetParam()}.play(
        [&](auto step) { return office_hours(share * at_most_replicas, step, random); }, {20});
    SCOPED_TRACE(share);
    EXPECT_EQ(month.late_changes, 0);
    EXPECT_EQ(month.reversals, 0);
    if (share < 0.1) {
      EXPECT_LT(month.share_of_twins_cpu(), 0.5);
    } else if (share < 1) {
      EXPECT_EQ(month.share_of_twins_cpu(), 1);
    } else {
      EXPECT_LE(month.short_steps, month.twin_short_steps);
    }
  }
}

TEST_P(MonthWithHpa, PodsThatUseCpuWithoutTrafficScaleInAfterEachBurst) {
  constexpr std::int64_t steps_in_a_day = 24h / month_step;
  const auto month = MonthRun{{1000}, GetParam()}.play(
      [](std::int64_t step) { return Amount{step % steps_in_a_day < 2 ? 300 : 0}; }, {50});
  EXPECT_EQ(month.late_changes, 0);
  EXPECT_LT(month.steps_with_more_pods, 30 * 1h / month_step);
  EXPECT_LT(month.share_of_twins_cpu(), 0.5);
}

#ifdef PLUMB_TRACES
void print_months(std::string_view title, const std::vector<Month>& months) {
  const auto mean = [&](const auto& figure) {
    double sum = 0;
    for (const auto& month : months) sum += std::invoke(figure, month);
    return sum / static_cast<double>(months.size());
  };
  if (months.empty()) return;
  std::vector<double> shares;
  std::ranges::transform(months, std::back_inserter(shares), &Month::share_of_twins_cpu);
  std::ranges::sort(shares);
  fmt::print(
      "{}: {} workloads, drift up to {:.3f}, {:.1f} changes, {:.2f} of the twin's CPU in "
      "the median and {:.2f} on average, short "
      "{:.2f}% of the time against {:.2f}%\n",
      title, months.size(), std::ranges::max(months, {}, &Month::drift).drift,
      mean(&Month::changes), shares[shares.size() / 2], mean(&Month::share_of_twins_cpu),
      100 * mean(&Month::short_steps) / steps_in_a_month,
      100 * mean(&Month::twin_short_steps) / steps_in_a_month);
}

/// Each trace's CPU at every step. A gap keeps the last value, and a short trace is repeated.
const std::vector<std::vector<Amount>>& real_demands() {
  static const auto all = [] {
    std::map<std::string, std::vector<Amount>> by_name;
    for (const auto* const file : {"bitbrains-2013-07", "google-2011"}) {
      std::map<std::string, Time, std::less<>> starts;
      must(cli::read_usage_file(
          fmt::format("{}/{}.csv.gz", PLUMB_TRACES, file), {},
          [&](std::string_view name, const cli::Reading& reading) {
            const auto start = starts.try_emplace(std::string{name}, reading.at).first->second;
            auto& steps = by_name[fmt::format("{} {}", file, name)];
            steps.resize(static_cast<std::size_t>((reading.at - start) / month_step),
                         steps.empty() ? Amount{} : steps.back());
            steps.push_back(reading.used.cpu);
            return Result<>{};
          }));
    }
    std::vector<std::vector<Amount>> demands;
    demands.reserve(by_name.size());
    for (auto& [name, steps] : by_name) demands.push_back(std::move(steps));
    return demands;
  }();
  return all;
}

/// It takes five traces, or all of them with `PLUMB_ALL_TRACES` set. That gives the figures in
/// docs/how-to/use-with-an-hpa.md.
TEST_P(MonthWithHpa, RealDemandNeitherDriftsNorOscillates) {
  std::mt19937_64 random{static_cast<std::uint64_t>(GetParam())};
  auto demands = real_demands();
  for (auto left = demands.size(); left > 1; --left)
    std::swap(demands[left - 1], demands[random() % left]);
  if (!std::getenv("PLUMB_ALL_TRACES")) demands.resize(5);  // NOLINT(concurrency-mt-unsafe)
  std::vector<Month> within_range;
  std::vector<Month> at_max;
  for (const auto& demand : demands) {
    double sum = 0;
    for (const auto used : demand) sum += static_cast<double>(used.value);
    // On average the twin wants from half a pod to eight.
    const double scale = 10.0 * GetParam() * std::exp2(static_cast<double>(random() % 5) - 1) /
                         std::max(sum / static_cast<double>(demand.size()), 1.0);
    const auto month = MonthRun{{1000}, GetParam()}.play([&](std::int64_t step) {
      const auto used = demand[static_cast<std::size_t>(step) % demand.size()];
      return Amount{std::lround(static_cast<double>(used.value) * scale)};
    });
    // Rounding each pod's usage can move a percentile by one bucket, which is 14% at 100m.
    EXPECT_LT(month.drift, 0.15);
    EXPECT_EQ(month.reversals, 0);
    (month.twin_reached_max_replicas ? at_max : within_range).push_back(month);
  }
  print_months(fmt::format("{}%, below maxReplicas", GetParam()), within_range);
  print_months(fmt::format("{}%, at times at maxReplicas", GetParam()), at_max);
}
#endif

INSTANTIATE_TEST_SUITE_P(Utilization, MonthWithHpa, testing::Values(30, 50, 70, 90));

}  // namespace
}  // namespace plumb::objects
