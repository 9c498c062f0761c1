#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

/// Three pods have used 2Gi for eight days.
class YoungPods : public testing::Test, public objects::HistoryCase {
 protected:
  void SetUp() override {
    rules.history.young_pods_only_raise = true;
    start("old", 3);
    live(24h * 8, "/2Gi");
    established = memory();
  }

  void start(std::string_view prefix, int count, std::string_view usage = "") {
    for (int index = 0; index < count; ++index) {
      const auto name = fmt::format("{}-{}", prefix, index);
      run(name);
      pods[name].started = now;
      names.push_back(name);
    }
    observe();
    for (const auto& name : std::exchange(names, {})) use(name, usage);
  }

  void remove_all() {
    pods.clear();
    now += 20min;
    observe();
  }

  Amount memory() { return amount_in(recommender->estimate().at(0).target, Resource::memory); }

  std::vector<std::string> names;
  Amount established;
};

TEST_F(YoungPods, LowerNoTargetWhileTheyRunNorAfterARestartNorWhenTheyAreGone) {
  for (const int surge : {77, 500}) {
    start(fmt::format("surge-{}", surge), surge, "/100Mi");
    EXPECT_EQ(memory(), established);
    save();
    restart();
    EXPECT_EQ(memory(), established);
    remove_all();
    EXPECT_EQ(memory(), established);
  }
}

TEST_F(YoungPods, AreSaidToBeLeftOut) {
  start("surge", 77, "/100Mi");
  Derivation steps;
  recommender->estimate(&steps);
  EXPECT_THAT(steps, testing::Contains(testing::Field(&DerivationStep::kind, "youngPods")));
}

TEST_F(YoungPods, RaiseATargetAtOnceAndForGood) {
  start("surge", 3, "/4Gi");
  const auto raised = memory();
  EXPECT_GT(raised, objects::mebibytes(4096));
  remove_all();
  EXPECT_EQ(memory(), raised);
}

TEST_F(YoungPods, KeepWhatTheyHaveRaisedAgainstFarYoungerOnes) {
  start("release", 3);
  live(1h, "/4Gi");
  const auto raised = memory();
  start("surge", 200, "/100Mi");
  EXPECT_EQ(memory(), raised);
}

TEST_F(YoungPods, LowerNoTargetAfterALongGapWhetherOrNotPlumbRestarts) {
  remove_all();
  save();
  now += 24h * 35;
  restart();
  start("back", 3, "/100Mi");
  EXPECT_EQ(memory(), established);
}

TEST_F(YoungPods, CountFullyAfterHalfADay) {
  start("surge", 200);
  live(11h, "/100Mi");
  EXPECT_EQ(memory(), established);
  live(2h, "/100Mi");
  EXPECT_EQ(memory(), objects::mebibytes(250));
}

TEST_F(YoungPods, OfAJobCountFullyOnceTheyHaveEnded) {
  vpa.spec.target = kube::ObjectRef::from("batch/v1", "CronJob", "web");
  start("run", 77, "/100Mi");
  EXPECT_EQ(memory(), established);
  remove_all();
  EXPECT_EQ(memory(), objects::mebibytes(250));
}

TEST_F(YoungPods, LowerATargetInTheEndIfNoPodGrowsOld) {
  for (int day = 0; day < 21; ++day, now += 24h) {
    remove_all();
    start(fmt::format("day-{}", day), 3, "/100Mi");
  }
  EXPECT_EQ(memory(), objects::mebibytes(250));
}

TEST_F(YoungPods, CountAsUpstreamHasItInTheSingleRole) {
  rules.history.young_pods_only_raise = false;
  start("surge", 77, "/100Mi");
  EXPECT_EQ(memory(), objects::mebibytes(250));
}

}  // namespace
}  // namespace plumb::sizing
