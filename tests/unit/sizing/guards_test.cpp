#include <gmock/gmock.h>

#include "sizing/status/status.hpp"
#include "sizing/update/circuit_breaker.hpp"
#include "sizing/update/memory_guard.hpp"
#include "sizing/update/resize_changes.hpp"
#include "tests/unit/sizing/history_case.hpp"
#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::sizing {
namespace {

class Breakers : public testing::Test {
 protected:
  using Finding = Replacements::Finding;

  static kube::ObjectKey vpa_in(std::string_view ns) { return {Name{ns}, Name{"web"}}; }
  void note(std::string_view ns, Finding finding) { breaker.note(vpa_in(ns), finding, now); }
  std::size_t admit(std::string_view ns) { return breaker.admit(vpa_in(ns), 5, now); }
  void fail_in(std::initializer_list<std::string_view> namespaces) {
    for (const auto ns : namespaces) note(ns, Finding::unchanged);
  }

  CircuitBreaker breaker{5min};
  Time now = objects::new_year;
};

TEST_F(Breakers, TripOnlyOnThreeNamespacesInARow) {
  fail_in({"a", "a", "a", "b"});
  note("c", Finding::sized);
  fail_in({"c", "d"});
  EXPECT_EQ(admit("e"), 5);
  fail_in({"a"});
  EXPECT_EQ(admit("e"), 0);
  EXPECT_EQ(reason_of(breaker.hold(now).value()), "EvictionsPaused");
}

TEST_F(Breakers, LetOneCanaryThroughAndResumeIfItSucceeds) {
  fail_in({"a", "b", "c"});
  now += 5min;
  EXPECT_FALSE(breaker.hold(now));
  EXPECT_EQ(admit("d"), 1);
  EXPECT_EQ(admit("e"), 0);
  note("d", Finding::sized);
  EXPECT_EQ(admit("e"), 5);
}

TEST_F(Breakers, DoubleThePauseForEachFailedCanaryUpToAnHour) {
  fail_in({"a", "b", "c"});
  for (const auto pause : {5min, 10min, 20min, 40min, 60min, 60min}) {
    fail_in({"straggler"});
    ASSERT_EQ(breaker.changes_at(now), now + pause);
    now += pause;
    ASSERT_EQ(admit("a"), 1);
    fail_in({"a"});
  }
}

TEST_F(Breakers, FindAnotherCanaryIfOneEvictsNothingOrIsNeverHeardOf) {
  fail_in({"a", "b", "c"});
  now += 5min;
  EXPECT_EQ(admit("d"), 1);
  note("e", Finding::none);
  EXPECT_EQ(admit("e"), 0);
  note("d", Finding::none);
  EXPECT_EQ(admit("e"), 1);
  now += 10min;
  EXPECT_EQ(admit("f"), 1);
}

class MemoryGuards : public testing::Test, public objects::PodCase {
 protected:
  Action action() const {
    return {UpdateMethod::in_place, objects::shared(pod), {}, size().changes()};
  }

  bool holds_at(std::int64_t mebibytes, std::string_view container = "c0") const {
    kube::ContainerUsage usage{.container = Name{container}};
    usage.used.memory = objects::mebibytes(mebibytes);
    return check_memory_limits(action(), std::array{usage}).has_value();
  }

  std::string cap() {
    vpa.spec = spec;
    vpa.status.recommendation = recommendation;
    const auto hold = find_memory_cap(pod, size(), vpa, now);
    return hold ? describe(*hold) : "";
  }

  kube::Vpa vpa;
  Time now = objects::new_year;
};

TEST_F(MemoryGuards, HoldALimitThatIsNotAboveUse) {
  add("/400Mi /800Mi", "/200Mi");
  EXPECT_TRUE(lowers_a_memory_limit(pod, size().changes()));
  EXPECT_FALSE(holds_at(399));
  EXPECT_TRUE(holds_at(400));
  EXPECT_FALSE(holds_at(700, "another"));
}

TEST_F(MemoryGuards, IgnoreWhatRestartsOrGrowsOrHasNoLimit) {
  add("/400Mi /800Mi", "/500Mi");
  add("/400Mi", "/200Mi");
  EXPECT_FALSE(lowers_a_memory_limit(pod, size().changes()));
  add("/400Mi /800Mi", "/200Mi");
  EXPECT_TRUE(lowers_a_memory_limit(pod, size().changes()));
  pod.containers.edit().back().restarts_on_resize.memory = true;
  EXPECT_FALSE(lowers_a_memory_limit(pod, size().changes()));
}

TEST_F(MemoryGuards, NameTheCapThatKeepsAVictimFromGrowing) {
  using testing::HasSubstr;
  add("/1Gi /1Gi", "/1Gi").oom_kill = {now - 5s, now, {objects::mebibytes(1024)}};
  EXPECT_EQ(cap(), "");
  recommendation[0].uncapped_target = objects::amounts("/2Gi");
  EXPECT_THAT(cap(), HasSubstr("--container-recommendation-max-allowed-memory"));
  vpa.status.conditions = {condition("CappedByNodeSize", true, "LargestNode", "")};
  EXPECT_THAT(cap(), HasSubstr("largest node"));
  policy().max_allowed = objects::amounts("/1Gi");
  EXPECT_THAT(cap(), HasSubstr("maxAllowed"));
  policy() = {.container = Name{"*"}, .requests_only = true};
  recommendation[0].target = objects::amounts("/2Gi");
  EXPECT_THAT(cap(), HasSubstr("RequestsOnly"));
  now += 24h;
  EXPECT_EQ(cap(), "");
  pod.containers.edit()[0].oom_kill = {now - 5s, now, {objects::mebibytes(512)}};
  EXPECT_EQ(cap(), "") << "it has grown since";
}

}  // namespace
}  // namespace plumb::sizing
