#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

struct RecommendationRow {
  std::string name;
  Workload workload{.usage = steady_usage};
  std::string policy;
  /// The containers that get a recommendation.
  std::vector<std::string> containers{"first"};
  std::string target = steady_target;
  std::string uncapped_target = steady_target;
};

void recommends_as_expected(Scenario& it, const RecommendationRow& row) {
  it.deploy(row.workload);
  it.autoscale(row.workload, {.policy = row.policy});
  const auto vpa = it.await_recommendation();

  auto containers = Document::array();
  for (const auto& entry : field(vpa, "/status/recommendation/containerRecommendations")) {
    containers.push_back(entry["containerName"]);
    expect(size_in(entry["target"]) == size_from(row.target) &&
               size_in(entry["uncappedTarget"]) == size_from(row.uncapped_target),
           "the target should be {}, and {} uncapped", row.target, row.uncapped_target);
  }
  expect_equal("the containers", containers, row.containers);
  expect_equal("the observed generation", field(vpa, "/status/observedGeneration"), 1);
}

std::vector<RecommendationRow> recommendation_rows() {
  const Workload pair{.containers = {{}, {}}, .usage = steady_usage};
  return {
      {.name = "ADeploymentGetsARecommendation"},
      {.name = "ACronJobGetsARecommendation",
       .workload = {.kind = &kinds::cron_job, .usage = steady_usage}},
      {.name = "MinAllowedRaisesAllButTheUncappedTarget",
       .policy = R"("minAllowed": {"cpu": "10000"})",
       .target = "10000/628694953"},
      {.name = "MaxAllowedLowersAllButTheUncappedTarget",
       .policy = R"("maxAllowed": {"cpu": "1m"})",
       .target = "1m/628694953"},
      {.name = "EachContainerGetsARecommendation",
       .workload = pair,
       .containers = {"first", "second"}},
      {.name = "AContainerThatIsOffGetsNone",
       .workload = pair,
       .policy = R"("containerName": "first", "mode": "Off")",
       .containers = {"second"}},
      {.name = "AResourceWithoutDataGetsNone",
       .workload = {.usage = "cpu=500m"},
       .target = "587m",
       .uncapped_target = "587m"},
  };
}

void oom_raises_memory_by_the_ratio(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"100m/1Gi", "/1Gi"}}, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {.policy = R"("oomBumpUpRatio": "3")"});
  it.await_target(steady_target);
  it.set_usage(web, "cpu=500m,memory=2Gi");
  wait_until("the memory target is at least 3Gi",
             [&] { return recommended(it.vpa(), "target").memory >= size_from("/3Gi").memory; });
}

void missing_target_is_a_condition(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.autoscale(web, {});
  wait_until("the VPA says that its target is unusable and that it has no pods", [&] {
    const auto vpa = it.vpa();
    return condition_of(vpa, "ConfigUnsupported") == "True" &&
           condition_of(vpa, "NoPodsMatched") == "True";
  });
  it.deploy(web);
  const auto vpa = it.await_recommendation();
  expect_equal("ConfigUnsupported", condition_of(vpa, "ConfigUnsupported"), "");
  expect_equal("NoPodsMatched", condition_of(vpa, "NoPodsMatched"), "");
}

void malformed_autoscaler_affects_only_itself(Scenario& it) {
  const Workload broken{.name = "malformed", .usage = steady_usage};
  const Workload web{.usage = steady_usage};
  it.deploy(broken);
  it.deploy(web);
  // The schema's pattern lets this through, though it is no quantity.
  it.autoscale(broken, {.policy = R"("minAllowed": {"cpu": "1e1.5"})"});
  it.autoscale(web, {});
  it.await_target(steady_target);
  await_complaint(it.stage().replicas.front(), {it.ns().str(), "malformed", "1e1.5"});

  it.admin().patch(it.path(kinds::vpa, broken.name),
                   members(R"("spec": {"resourcePolicy": null})"));
  it.await_target(steady_target, broken.name);
}

void named_recommender_serves_its_own(Scenario& it) {
  const Workload mine{.name = "mine", .usage = steady_usage};
  const Workload web{.usage = steady_usage};
  it.deploy(mine);
  it.deploy(web);
  it.autoscale(mine, {.recommender = "frugal"});
  it.autoscale(web, {});
  it.await_target(steady_target);
  expect_equal("the status of the other recommender's VPA", field(it.vpa(mine.name), "/status"),
               {});

  const auto& frugal =
      it.start({Command::recommender,
                {{"recommender-name", "frugal"}, {"recommendation-margin-fraction", "0"}}});
  it.await_target("511m/546691264", mine.name);
  const auto trespasses = frugal.requests([&](const AuditEntry& entry) {
    return entry.verb == "patch" && entry.name.starts_with(web.name);
  });
  expect_equal("writes to the default recommender's objects", trespasses.size(), 0);
}

void namespace_filter_holds(Scenario& it, const std::string& flag, bool names_the_excluded) {
  const auto excluded = it.neighbour("excluded");
  const Workload web{.usage = steady_usage};
  const auto name = it.ns().str();
  for (const auto* place : {&excluded, &std::as_const(it)}) {
    place->deploy(web);
    place->autoscale(web, {.recommender = name});
  }
  it.start({Command::recommender,
            {{"recommender-name", name}, {flag, names_the_excluded ? excluded.ns().str() : name}}});
  it.await_target(steady_target);
  wait_until("there is a checkpoint",
             [&] { return it.admin().find(it.path(kinds::checkpoint, "web-first")).has_value(); });
  expect_equal("the status of the excluded VPA", field(excluded.vpa(), "/status"), {});
}

}  // namespace

/// `plumb recommender` alone.
PLUMB_SUITE(recommender_suite) {
  auto flags = every_gate;
  flags["checkpoints-gc-interval"] = "2s";
  Suite suite{.name = "Recommender", .replicas = {{Command::recommender, flags}}};
  suite.add_rows(recommendation_rows(), recommends_as_expected);
  suite.add("AnOomRaisesMemoryByTheVpasOwnRatio", oom_raises_memory_by_the_ratio);
  suite.add("AMissingTargetIsAConditionUntilItAppears", missing_target_is_a_condition);
  suite.add("AMalformedVpaAffectsOnlyItself", malformed_autoscaler_affects_only_itself);
  suite.add("ANamedRecommenderServesOnlyItsOwnVpas", named_recommender_serves_its_own);
  suite.add("OneNamespaceCanBeServedAlone",
            [](Scenario& it) { namespace_filter_holds(it, "vpa-object-namespace", false); });
  suite.add("ANamespaceCanBeIgnored", [](Scenario& it) {
    namespace_filter_holds(it, "ignored-vpa-object-namespaces", true);
  });
  add_checkpoint_cases(suite);
  add_usage_source_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
