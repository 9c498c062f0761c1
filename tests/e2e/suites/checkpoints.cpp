#include <csignal>

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

Document saved_status(const Scenario& it, std::string_view name = "web-first") {
  return it.admin().find(it.path(kinds::checkpoint, name)).value_or(Document::object())["status"];
}

std::int64_t saved_samples(const Scenario& it) {
  const auto count = field(saved_status(it), "/totalSamplesCount");
  return count.is_null() ? 0 : count.get<std::int64_t>();
}

void await_saved_samples(const Scenario& it, std::int64_t least) {
  wait_until(fmt::format("the checkpoint has {} samples", least),
             [&] { return saved_samples(it) >= least; });
}

void history_is_saved(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {});
  await_saved_samples(it, 6);
  const auto checkpoint = it.admin().get(it.path(kinds::checkpoint, "web-first"));
  expect_equal("the spec", checkpoint["spec"],
               members(R"("vpaObjectName": "web", "containerName": "first")"));
  expect_equal("the version", field(checkpoint, "/status/version"), "v3");
  expect_equal("the CPU histogram", field(checkpoint, "/status/cpuHistogram/bucketWeights"),
               members(R"("25": 10000)"));
}

void stored_history_is_enough(Scenario& it) {
  autoscale_from(it, {}, checkpoint_object("web", "first"));
  const auto vpa = it.await_recommendation();
  expect_equal("the target", describe(recommended(vpa, "target")), steady_target);
  expect_equal("the upper bound", describe(recommended(vpa, "upperBound")), "1174m/1257389906");
}

void restart_resumes(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {.recommender = "restarted"});
  const ReplicaOptions options{Command::recommender, {{"recommender-name", "restarted"}}};
  const auto& first = it.start(options);
  await_saved_samples(it, 9);
  const auto before = it.await_recommendation();
  await_saved_samples(it, saved_samples(it) + 6);
  first.process().signal(SIGTERM);
  expect_equal("the exit status", first.process().wait(), 0);
  const auto first_sample = saved_status(it)["firstSampleStart"];
  const auto samples = saved_samples(it);

  it.start(options);
  wait_until("the checkpoint has grown", [&] {
    const auto vpa = it.vpa();
    expect_equal("the target", describe(recommended(vpa, "target")), steady_target);
    for (const auto resource : all_resources) {
      expect(
          recommended(vpa, "lowerBound")[resource] >= recommended(before, "lowerBound")[resource] &&
              recommended(vpa, "upperBound")[resource] <=
                  recommended(before, "upperBound")[resource],
          "the bounds have widened from {}", before["status"].dump());
    }
    expect(saved_samples(it) >= samples, "the checkpoint has lost samples");
    return saved_samples(it) >= samples + 9;
  });
  expect_equal("the first sample", saved_status(it)["firstSampleStart"], first_sample);
}

void orphan_is_deleted(Scenario& it) {
  it.autoscale({}, {.recommender = "nobody"});
  it.create(kinds::checkpoint, checkpoint_object("web", "first"));
  it.create(kinds::checkpoint, checkpoint_object("without-vpa", "first"));
  wait_until("the orphan is gone", [&] { return saved_status(it, "without-vpa-first").is_null(); });
  expect_equal("the samples of another recommender's checkpoint", saved_samples(it), 1440);
}

void retired_container_is_forgotten(Scenario& it) {
  auto retired = checkpoint_object("web", "retired", 10);
  for (const auto* time : {"lastSampleStart", "lastUpdateTime"}) {
    retired["status"][time] = kube::format_time(sandbox::now() - 9 * 24h);
  }
  autoscale_from(it, {.usage = steady_usage}, retired);
  wait_until("the retired container has neither checkpoint nor recommendation", [&] {
    const auto entries = field(it.vpa(), "/status/recommendation/containerRecommendations");
    return saved_status(it, "web-retired").is_null() && entries.size() == 1 &&
           entries[0]["containerName"] == "first";
  });
}

void malformed_checkpoint_affects_only_itself(Scenario& it) {
  auto malformed = checkpoint_object("web", "first");
  malformed["status"]["cpuHistogram"]["bucketWeights"] = {{"25", "heavy"}};
  autoscale_from(it, {.usage = "cpu=1,memory=500Mi"}, malformed);
  autoscale_from(it, {.name = "sound"}, checkpoint_object("sound", "first"));

  await_complaint(it.stage().replicas.front(), {it.ns().str(), "web-first"});
  it.await_target(steady_target, "sound");
  it.await_target("1168m/628694953");
  it.await_condition("CheckpointUnreadable", {"web-first", "expected an integer"});
  expect_equal("the checkpoint", saved_status(it), malformed["status"]);
}

}  // namespace

void add_checkpoint_cases(Suite& suite) {
  suite.add("HistoryIsSavedInACheckpoint", history_is_saved);
  suite.add("ACheckpointAloneGivesARecommendation", stored_history_is_enough);
  suite.add("ARestartKeepsTheHistoryAndTheBounds", restart_resumes);
  suite.add("ACheckpointWithoutAVpaIsDeleted", orphan_is_deleted);
  suite.add("TheCheckpointOfARetiredContainerIsDeleted", retired_container_is_forgotten);
  suite.add("AMalformedCheckpointAffectsOnlyItself", malformed_checkpoint_affects_only_itself);
}

}  // namespace plumb::e2e
