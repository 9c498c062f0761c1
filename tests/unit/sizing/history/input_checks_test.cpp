#include "sizing/inventory/input_checks.hpp"

#include "tests/unit/sizing/inventory_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;

class CheckedInput : public Inventories {
 protected:
  void SetUp() override {
    put(kinds::node, kube::Node{.meta = {.key = {.name = Name{"node"}}},
                                .cpu_capacity = {8000},
                                .memory_capacity = mebibytes(16384)});
    running = deploy();
    running.node = Name{"node"};
    limit("", "");
  }

  void limit(std::string_view asked, std::string_view in_force) {
    auto& container = running.containers.edit()[0];
    container.spec.limits = objects::amounts(asked);
    container.applied = {.limits = objects::amounts(in_force)};
    running.meta = meta("a");
    put(kinds::pod, running);
  }

  /// What is left of the sample.
  std::string passes(std::string_view used, Time at = new_year) {
    const auto list = objects::amounts(used);
    std::vector<kube::ContainerUsage> usage{
        {key("a"), app, at, {amount_in(list, Resource::cpu), amount_in(list, Resource::memory)}}};
    checks.check(usage, inventory, new_year);
    if (usage.empty()) return "";
    return fmt::format("{}/{}", usage[0].used.cpu ? "cpu" : "",
                       usage[0].used.memory ? "memory" : "");
  }

  std::string faults() {
    std::string all;
    for (const auto& [fault, tally] : checks.take_faults())
      all += fmt::format("{} {} {};", tally.count, fault.input, fault.reason);
    return all;
  }

  kube::Pod running;
  InputChecks checks;
};

TEST_F(CheckedInput, HasNoSampleFromTheFutureButAnyFromThePast) {
  EXPECT_EQ(passes("1/1Gi", new_year - 24h * 365), "cpu/memory");
  EXPECT_EQ(passes("1/1Gi", new_year + 4min), "cpu/memory");
  EXPECT_EQ(passes("1/1Gi", new_year + 6min), "");
  EXPECT_EQ(passes("1/1Gi", new_year + 24h * 5), "");
  EXPECT_EQ(faults(), "2 sample future_time;");
}

TEST_F(CheckedInput, HasNoAmountAboveTheNodeOrTwiceTheLargerLimit) {
  EXPECT_EQ(passes("8/16Gi"), "cpu/memory");
  EXPECT_EQ(passes("9/16Gi"), "/memory");
  EXPECT_EQ(passes("8/1Pi"), "cpu/");
  for (const auto& [asked, in_force] : {std::pair{"/3Gi", "/1Gi"}, {"/1Gi", "/3Gi"}}) {
    limit(asked, in_force);
    EXPECT_EQ(passes("1/6Gi"), "cpu/memory");
    EXPECT_EQ(passes("1/6145Mi"), "cpu/");
  }
  EXPECT_EQ(faults(), "4 sample impossible_amount;");
  running.pod_level = shared(kube::Requirements{.limits = objects::amounts("/1Gi")});
  limit("", "");
  EXPECT_EQ(passes("1/3Gi"), "cpu/");
}

TEST_F(CheckedInput, HasNoAmountAboveAnyMachinesIfTheNodeIsNotKnown) {
  running.node = Name{"unknown"};
  limit("", "");
  EXPECT_EQ(passes("400/8Ti"), "cpu/memory");
  EXPECT_EQ(passes("1M/1Pi"), "/");
}

TEST_F(CheckedInput, BelievesCpuAboveTheLimitOnlyOnceItLasts) {
  limit("100m/", "100m/");
  EXPECT_EQ(passes("1/1", new_year - 3min), "/memory");
  EXPECT_EQ(passes("1/1", new_year - 3min), "/memory");
  EXPECT_EQ(passes("1/1", new_year - 2min), "cpu/memory");
  EXPECT_EQ(passes("100m/1", new_year - 1min), "cpu/memory");
  EXPECT_EQ(passes("1/1"), "/memory");
}

TEST_F(CheckedInput, HasNoKillOrStartFromTheFuture) {
  const auto ahead = new_year + 24h * 5;
  running.started = ahead;
  running.containers.edit()[0].oom_kill = {ahead, ahead};
  const auto pod =
      std::get<kube::PodPtr>(checks.check({shared(running)}, inventory, new_year).object);
  EXPECT_FALSE(pod->was_oom_killed());
  EXPECT_EQ(pod->started, new_year);
  EXPECT_EQ(faults(), "1 oom_kill future_time;1 pod_status future_time;");

  for (const auto& [at, used] : {std::pair{ahead, mebibytes(1)}, {new_year, mebibytes(99999)}}) {
    const kube::PressureEviction eviction{{.created = at}, key("a"), {}, {{app, used}}};
    const auto checked = checks.check({shared(eviction)}, inventory, new_year).object;
    EXPECT_THAT(std::get<kube::PressureEvictionPtr>(checked)->offending_containers,
                testing::IsEmpty());
  }
}

}  // namespace
}  // namespace plumb::sizing
