#include "kube/base/base64.hpp"
#include "tests/e2e/isolation/isolation.hpp"

namespace plumb::e2e {
namespace {

Workload settled_trio(std::string name = "web") {
  return {.name = std::move(name), .containers = {{steady_target}}, .usage = steady_usage};
}

Document week_of_history() { return checkpoint_object("web", "first", 8, 3); }

std::int64_t samples_in(const Scenario& it, std::string_view checkpoint = "web-first") {
  const auto found = it.admin().find(it.path(kinds::checkpoint, checkpoint));
  const auto count = found ? field(*found, "/status/totalSamplesCount") : Document{};
  return count.is_null() ? 0 : count.get<std::int64_t>();
}

void await_more_samples(const Scenario& it, std::int64_t more = 6) {
  wait_until("more samples are saved",
             [&it, least = samples_in(it) + more] { return samples_in(it) >= least; });
}

void expect_target_stays(const Scenario& it) {
  await_more_samples(it);
  expect_equal("the target", describe(recommended(it.vpa(), "target")), steady_target);
  expect_equal("evictions", it.attempts("pods/eviction").size(), 0);
}

void weight_of_twenty_digits_is_read(Scenario& it) {
  auto checkpoint = week_of_history();
  for (const auto* histogram : {"cpuHistogram", "memoryHistogram"}) {
    checkpoint["status"][histogram]["totalWeight"] = 6.5e19;
    checkpoint["status"][histogram]["referenceTimestamp"] =
        kube::format_time(sandbox::now() - 55 * 24h);
  }
  auto web = settled_trio();
  web.usage = "cpu=10m,memory=10Mi";
  autoscale_from(it, web, checkpoint);
  expect_target_stays(it);
}

void impossible_samples_are_dropped(Scenario& it) {
  auto web = settled_trio();
  autoscale_from(it, web, week_of_history());
  const auto pods = it.pods(web);
  it.set_usage(*pods[0], "cpu=500m,memory=1Pi");
  it.admin().patch(it.path(kinds::pod, pods[1]->meta.key.name.view()),
                   {{"metadata", {{"annotations", {{sandbox::clock_ahead_annotation, "120h"}}}}}});
  wait_until("both are counted", [&plumb = it.stage().replicas.front()] {
    return plumb.metric("plumb_inputs_rejected_total", R"(reason="future_time")") > 0 &&
           plumb.metric("plumb_inputs_rejected_total", R"(reason="impossible_amount")") > 0;
  });
  expect_target_stays(it);
}

void history_from_the_future_recovers(Scenario& it) {
  auto checkpoint = week_of_history();
  const auto ahead = kube::format_time(sandbox::now() + 30 * 24h);
  checkpoint["status"]["lastSampleStart"] = ahead;
  for (const auto* histogram : {"cpuHistogram", "memoryHistogram"}) {
    checkpoint["status"][histogram] = {{"referenceTimestamp", ahead},
                                       {"totalWeight", histogram[0] == 'c' ? 0.1 : 1},
                                       {"bucketWeights", {{"1", 10000}}}};
  }
  autoscale_from(it, settled_trio(), checkpoint);
  it.await_target(steady_target);
  expect_target_stays(it);
}

void surge_lowers_nothing(Scenario& it) {
  auto checkpoint = week_of_history();
  checkpoint["status"]["memoryHistogram"]["totalWeight"] = 1;
  auto web = settled_trio();
  web.replicas = 20;
  web.usage = "cpu=500m,memory=100Mi";
  autoscale_from(it, web, checkpoint);
  expect_target_stays(it);
}

void history_follows_the_workload(Scenario& it) {
  auto web = settled_trio();
  web.usage = "cpu=10m,memory=10Mi";
  autoscale_from(it, web, week_of_history());
  const Workload big{.name = "big", .containers = {{"2406m/4Gi"}}, .usage = "cpu=2,memory=3Gi"};
  const auto before = it.deploy(big);
  await_more_samples(it);

  it.admin().patch(it.path(kinds::vpa), members(R"("spec": {"targetRef": {"name": "big"}})"));
  wait_until("the checkpoint is the new target's", [&] { return samples_in(it) < 1000; });
  await_more_samples(it);
  expect(recommended(it.vpa(), "target").cpu == size_from("2406m").cpu, "{}", it.vpa().dump());
  it.expect_untouched(big, before);

  for (const auto* name : {"second", "third"}) {
    auto vpa = autoscaler_object(web, {});
    vpa["metadata"]["name"] = name;
    vpa["spec"]["targetRef"]["apiVersion"] = "app/v1";
    it.create(kinds::vpa, vpa);
    it.await_target(steady_target, name);
    wait_until("the history is saved under the new name",
               [&] { return samples_in(it, fmt::format("{}-first", name)) > 30'000; });
    it.admin().remove(it.path(kinds::vpa, name));
  }
}

/// As after a restore with the revision raised: etcd has the old value under a new revision.
void saves_resume_after_a_restore(Scenario& it) {
  autoscale_from(it, settled_trio(), week_of_history());
  await_more_samples(it);
  const sandbox::Client etcd{
      {.server = "http://" + it.cluster().control_plane.etcd_port().address()}};
  const auto key = kube::encode_base64(fmt::format(
      "/registry/{}/{}/{}/web-first", kinds::checkpoint.group, kinds::checkpoint.plural, it.ns()));
  const auto snapshot = etcd.create("/v3/kv/range", {{"key", key}}).at("kvs").at(0).at("value");
  await_more_samples(it, 15);
  const auto before = samples_in(it);
  etcd.create("/v3/kv/put", {{"key", key}, {"value", snapshot}});
  wait_until("all the history is saved again", [&] { return samples_in(it) > before + 6; });
  const auto conflicts =
      std::ranges::count(it.attempts(kinds::checkpoint.plural), 409, &AuditEntry::status);
  expect(conflicts <= 2, "{} saves were refused", conflicts);
}

}  // namespace

void add_kept_history_cases(Suite& suite) {
  suite.add("AWeightOfTwentyDigitsIsReadAndSavedAgain", weight_of_twenty_digits_is_read);
  suite.add("SamplesThatCannotBeTrueAreDroppedAndCounted", impossible_samples_are_dropped);
  suite.add("HistoryFromTheFutureRecovers", history_from_the_future_recovers);
  suite.add("SavesResumeAfterEtcdIsRestored", saves_resume_after_a_restore);
  suite.add("ASurgeOfYoungPodsLowersNoTarget", surge_lowers_nothing);
  suite.add("HistoryFollowsTheWorkloadAndNotTheVpasName", history_follows_the_workload);
}

}  // namespace plumb::e2e
