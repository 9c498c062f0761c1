#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// Plumb runs for a few minutes on every other day, and is frozen in between. One process lasts for
/// months, so that its weights grow as large as they can.
struct Years : World {
  static constexpr int visits = 365;

  explicit Years(std::uint64_t seed) : World(seed) {
    settings.election.reset();
    settings.updater.reset();
    settings.webhook.reset();
    workloads.deploy({});
    run_for(10s);
    process = &start();
  }

  void visit() {
    if (time.chance(0.02)) replace({.clock_skew = time.between(-4min, 4min)});
    if (time.chance(0.02)) {
      // A machine whose clock is wrong by days leads for a while, and then the next is right.
      replace({.clock_skew = time.between(-24h * 400, 24h * 400)});
      run_for(3min);
      replace({});
    }
    process->thaw();
    run_for(3min);
    process->freeze();
    const double weight = store.find(checkpoint)->document["status"]["cpuHistogram"]["totalWeight"];
    with_huge_weights += weight > 0x1p64 && weight < 1e21 ? 1 : 0;
    server.audit.clear();
    store.compact();
    run_for(48h - 3min);
  }

  void replace(const Machine& machine) {
    process->kill();
    process = &start(machine);
  }

  const Address checkpoint = address_of(kinds::checkpoint, "web-app");
  Process* process = nullptr;
  int with_huge_weights = 0;
};

class TwoYears : public testing::TestWithParam<std::uint64_t> {};

INSTANTIATE_TEST_SUITE_P(, TwoYears, testing::Range<std::uint64_t>(0, 3));

TEST_P(TwoYears, WithSkewedClocksLoseNoHistory) {
  Years years{GetParam()};
  years.visit();
  const auto target = years.target();
  const auto first = years.saved().first_sample;
  for (int visit = 1; visit < Years::visits; ++visit) {
    const auto samples = years.saved().samples;
    years.visit();
    ASSERT_GT(years.saved().samples, samples) << visit;
    ASSERT_EQ(years.target(), target) << visit;
  }
  EXPECT_EQ(years.saved().first_sample, first);
  EXPECT_GT(years.with_huge_weights, 0);
  EXPECT_THAT(years.violations(), IsEmpty());
}

}  // namespace
}  // namespace plumb::model
