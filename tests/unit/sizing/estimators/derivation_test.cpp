#include <gmock/gmock.h>

#include "sizing/recommender/recommend.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

class Derivations : public testing::Test, public objects::HistoryCase {
 protected:
  void SetUp() override {
    vpa.spec.policies.push_back({.container = Name{"*"}});
    run("web-0");
    observe();
    use("web-0", "500m/50Mi");
  }

  static std::string outline(const Derivation& steps, Resource resource) {
    std::vector<std::string> each;
    for (const auto& step : steps) {
      if (step.resource != resource) continue;
      const StepRecorder recorder{nullptr, step.container, resource};
      each.push_back(step.target ? fmt::format("{} {}", step.kind, recorder.show(*step.target))
                                 : std::string{step.kind});
    }
    return fmt::to_string(fmt::join(each, ", "));
  }

  std::string outline(Resource resource) {
    observe();
    Derivation steps;
    EXPECT_EQ(recommender->estimate(&steps), recommender->estimate());
    return outline(steps, resource);
  }
};

TEST_F(Derivations, ListEveryStepThatMovesTheTarget) {
  rules.round_up_to.cpu = {100};
  vpa.spec.policies[0].min_allowed = objects::amounts("1/");
  rules.max_allowed = objects::amounts("800m/");
  EXPECT_EQ(outline(Resource::cpu),
            "percentile 511m, margin 587m, confidence, rounding 600m, minAllowed 1000m, "
            "globalMaximum 800m");
  vpa.spec.policies[0].max_allowed = objects::amounts("/200Mi");
  EXPECT_THAT(outline(Resource::memory),
              testing::EndsWith("confidence, podMinimum 250Mi, maxAllowed 200Mi"));
}

TEST_F(Derivations, NameAnOomBumpAndTheFloorAfterIt) {
  observe({oom("web-0", objects::mebibytes(1000))});
  EXPECT_THAT(outline(Resource::memory), testing::StartsWith("oomBump, percentile"));

  auto entry = recommender->estimate().front();
  Derivation steps;
  raise_memory_target(entry, {objects::mebibytes(1)}, objects::resolved_view(vpa), rules, &steps);
  raise_memory_target(entry, {objects::mebibytes(2048)}, objects::resolved_view(vpa), rules,
                      &steps);
  EXPECT_EQ(outline(steps, Resource::memory), "oomFloor 2Gi");
}

}  // namespace
}  // namespace plumb::sizing
