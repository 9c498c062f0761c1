#include "tests/actors/model/simulation.hpp"

#include <cstdlib>

#include <gmock/gmock.h>

namespace plumb::model {
namespace {

constexpr std::uint64_t seeds_per_test = 75;

std::uint64_t number_in(const char* variable, std::uint64_t otherwise) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
  const auto* const text = std::getenv(variable);
  return text ? std::stoull(text) : otherwise;
}

constexpr std::uint64_t usual_seeds = 300;

std::uint64_t wanted_seeds() { return number_in("PLUMB_SEEDS", usual_seeds); }

void expect_no_violation(std::uint64_t seed, const Verdict& verdict, std::string_view filter) {
  EXPECT_TRUE(verdict.violations.empty()) << fmt::format(
      "seed {0}: {1}\nTo watch it: PLUMB_SEED={0} PLUMB_TRACE=1 build/actor_tests "
      "--gtest_filter='{2}'",
      seed, fmt::join(verdict.violations, "; "), filter);
}

/// Also expects that every kind of fault occurs, unless there are fewer seeds than usual.
void run_seeds(std::uint64_t first, std::uint64_t count, std::string_view filter,
               const std::function<Verdict(std::uint64_t)>& run) {
  std::map<std::string, int> faults;
  for (auto seed = first; seed < first + count; ++seed) {
    const auto verdict = run(seed);
    expect_no_violation(seed, verdict, filter);
    for (const auto& [fault, times] : verdict.faults) faults[fault] += times;
  }
  if (wanted_seeds() < usual_seeds) return;
  for (const auto& [fault, times] : faults) {
    testing::Test::RecordProperty(fault, times);
    EXPECT_GE(times, 20) << fault;
  }
}

/// The parameter is the first seed.
class SimulatedFaults : public testing::TestWithParam<std::uint64_t> {};

INSTANTIATE_TEST_SUITE_P(, SimulatedFaults,
                         testing::Range<std::uint64_t>(0, wanted_seeds(), seeds_per_test),
                         testing::PrintToStringParamName());

TEST_P(SimulatedFaults, AllOccurAndBreakNoInvariant) {
  run_seeds(GetParam(), std::min(seeds_per_test, wanted_seeds()), "*ASeed*",
            [](std::uint64_t seed) { return simulate(seed); });
}

TEST(SimulatedOperations, TakeNoWorkloadDownAndEndWithEveryPodSized) {
  run_seeds(0, wanted_seeds() / 10, "*OneHour*", simulate_operations);
}

TEST(SimulatedOperations, OneHourBreaksNoInvariant) {
  const auto seed = number_in("PLUMB_SEED", 0);
  expect_no_violation(seed, simulate_operations(seed), "*OneHour*");
}

TEST(TheSimulation, RepeatsASeedExactly) {
  const auto seed = number_in("PLUMB_SEED", 0);
  const auto verdict = simulate(seed);
  expect_no_violation(seed, verdict, "*ASeed*");
  unsetenv("PLUMB_TRACE");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  EXPECT_EQ(simulate(seed).fingerprint, verdict.fingerprint);
  EXPECT_NE(simulate(seed + 1).fingerprint, verdict.fingerprint);
}

bool catches_a_second_writer(Defect defect) {
  for (std::uint64_t seed = 0; seed < seeds_per_test; ++seed) {
    if (testing::Value(simulate(seed, defect).violations,
                       testing::Contains(testing::HasSubstr("while the Lease was held by")))) {
      return true;
    }
  }
  return false;
}

TEST(TheSimulation, CatchesATransportThatIgnoresTheFence) {
  EXPECT_TRUE(catches_a_second_writer(Defect::transport_ignores_fences));
}

TEST(TheSimulation, CatchesAFenceWhoseClockStopsInAFrozenProcess) {
  EXPECT_TRUE(catches_a_second_writer(Defect::clock_stops_when_frozen));
}

}  // namespace
}  // namespace plumb::model
