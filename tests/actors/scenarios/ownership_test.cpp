#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// `web` used much for ten minutes and uses little now, so only its history gives its target.
/// `big` uses more still, and has no VPA.
class HistoryOwnership : public Cluster {
 protected:
  HistoryOwnership() {
    settings.recommender->memory_saver = true;
    store.erase(address_of(kinds::vpa, big.name));
    start();
    run_for(10min);
    web.usage = Workload::steady({{10}, mebibytes(10)});
    remembered = target();
  }

  void aim(const std::string& vpa, const Workload& workload) {
    const auto address = address_of(kinds::vpa, vpa);
    const auto stored = store.find(address);
    auto document = stored ? stored->document : Document::object();
    document["spec"] = {{"updatePolicy", {{"updateMode", workload.mode}}},
                        {"targetRef", {{"kind", "Deployment"}, {"name", workload.name}}}};
    store.put(address, std::move(document));
  }

  std::size_t checkpoints() const { return store.list(address_of(kinds::checkpoint)).size(); }

  void expect_big_keeps_its_size() {
    run_for(5min);
    EXPECT_TRUE(workloads.runs_at(big, big.requests));
    EXPECT_GT(target().memory, mebibytes(3000));
    EXPECT_EQ(saved().target.value().name, "big");
    EXPECT_LE(saved().samples, 12);
  }

  Workload& web = running({.usage = Workload::steady({{500}, mebibytes(600)})});
  Workload& big = running({.name = "big",
                           .mode = "Recreate",
                           .requests = {{2400}, mebibytes(3600)},
                           .usage = Workload::steady({{2000}, mebibytes(3000)})});
  Size remembered;
};

TEST_F(HistoryOwnership, ANewTargetStartsFromItsOwnAndTheOldOneKeepsIts) {
  aim("web", big);
  expect_big_keeps_its_size();
  aim("web", web);
  run_for(1s);
  EXPECT_EQ(target(), remembered);
}

TEST_F(HistoryOwnership, ATargetThatChangesWhilePlumbIsDownStartsFromItsOwn) {
  processes.front().kill();
  aim("web", big);
  start();
  expect_big_keeps_its_size();
}

TEST_F(HistoryOwnership, AVpaMadeAgainForAnotherTargetStartsFromThatOnesOwn) {
  store.erase(address_of(kinds::vpa, "web"));
  aim("web", big);
  expect_big_keeps_its_size();
}

TEST_F(HistoryOwnership, AVpaOfAnotherNameInheritsForADayWhoeverLeads) {
  store.erase(address_of(kinds::vpa, "web"));
  run_for(1h);
  processes.front().kill();
  start();
  run_for(22h);
  const auto samples = saved().samples;
  aim("renamed", web);
  run_for(2s);
  EXPECT_EQ(target("renamed"), remembered);
  run_for(2min);
  EXPECT_GT(saved("renamed-app").samples, samples);
  run_for(2h + 10min);
  EXPECT_EQ(checkpoints(), 1);
}

TEST_F(HistoryOwnership, ARenameThatIsTakenBackLosesNothing) {
  store.erase(address_of(kinds::vpa, "web"));
  aim("renamed", web);
  web.usage = Workload::steady({{500}, mebibytes(3000)});
  run_for(5min);
  web.usage = Workload::steady({{10}, mebibytes(10)});
  const auto raised = target("renamed");
  store.erase(address_of(kinds::vpa, "renamed"));
  aim("web", web);
  run_for(2min);
  EXPECT_EQ(target(), raised);
  EXPECT_GT(saved().samples, saved("renamed-app").samples);
}

TEST_F(HistoryOwnership, ASecondVpaCountsNothingTwice) {
  aim("second", web);
  run_for(5min);
  EXPECT_EQ(target("second"), remembered);
  EXPECT_EQ(saved("second-app").samples, saved().samples);
}

}  // namespace
}  // namespace plumb::model
