#include <csignal>

#include "kube/api/checkpoint.hpp"
#include "kube/base/json.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/suites/failover_drill.hpp"

namespace plumb::e2e {
namespace {

/// The OOM bump of a workload's one pod, as saved. Zero until there is one.
Amount saved_bump(const Scenario& it, const Workload& workload) {
  const auto stored = it.admin().find(it.path(kinds::checkpoint, workload.name + "-first"));
  if (!stored) return {};
  const auto history = sandbox::must(kube::decode(stored->dump(), kube::decode_checkpoint)).history;
  expect(history.histograms.memory.total_weight == 0, "an open window has been counted as closed");
  const auto& windows = history.open_windows.value().named;
  expect(windows.size() <= 1, "one pod has {} windows", windows.size());
  return windows.empty() ? Amount{} : windows.front().oom_peak;
}

void crashes_keep_peaks_and_bumps(Scenario& it) {
  const Drill drill{it, Drill::Timing::long_lease};
  const Workload greedy{
      .name = "greedy", .replicas = 1, .containers = {{"100m/1Gi", "/1Gi"}}, .usage = steady_usage};
  it.deploy(greedy);
  it.autoscale(greedy, {"Off"});
  it.await_target(steady_target, greedy.name);
  it.kill_after(*it.pods(greedy).front(), 1min);
  wait_until("the bump is saved", [&] { return saved_bump(it, greedy) > Amount{}; });
  const auto bump = saved_bump(it, greedy);
  kube::ResourceList target;
  wait_until("the target has the bump", [&] {
    target = recommended(it.vpa(greedy.name), "target");
    return kube::amount_in(target, Resource::memory) > bump;
  });

  const auto* leader = &drill.leader();
  for (int crash = 0; crash < 3; ++crash) {
    leader->process().signal(SIGKILL);
    leader->process().wait();
    drill.forget_lease();
    leader = &drill.start();
    await_request(*leader, "has saved the history", {}, [&](const AuditEntry& entry) {
      return is_checkpoint_write(entry) && entry.name.starts_with(greedy.name);
    });
    drill.expect_history_kept();
    expect_equal("the saved bump", saved_bump(it, greedy).value, bump.value);
    expect_equal("the target", describe(recommended(it.vpa(greedy.name), "target")),
                 describe(target));
    expect_equal("OOM kills counted again", leader->metric("plumb_oom_kills_total"), 0);
  }
}

void history_outlives_its_target(Scenario& it) {
  const Drill drill{it, Drill::Timing::long_lease};
  const auto& web = drill.web();
  auto relabelled = workload_object(web);
  relabelled["spec"]["selector"]["matchLabels"]["track"] = "new";
  relabelled["spec"]["template"]["metadata"]["labels"]["track"] = "new";

  for (const auto& successor : {workload_object(web), relabelled}) {
    it.admin().remove(it.path(*web.kind));
    wait_until("the VPA has neither target nor pods", [&] {
      return it.cluster().pods.in(it.ns()).empty() &&
             condition_of(it.vpa(), "ConfigUnsupported") == "True";
    });
    it.create(*web.kind, successor);
    it.await_pods(web, "exists", [](const Pod&) { return true; });
    await_request(drill.leader(), "has read usage", sandbox::now(), &AuditEntry::is_usage_read);
    drill.expect_history_kept();
  }
}

void history_follows_its_vpa(Scenario& it) {
  Drill drill{it, Drill::Timing::long_lease};
  const auto& other = drill.start({Command::recommender, {{"recommender-name", "other"}}});
  const auto move_to = [&](const Replica& replica, std::string_view recommenders) {
    const auto moved = sandbox::now();
    it.admin().patch(it.path(kinds::vpa),
                     members(fmt::format(R"("spec": {{"recommenders": {}}})", recommenders)));
    await_request(replica, "has saved the history", moved, is_checkpoint_write);
    drill.expect_history_kept();
    drill.expect_recommending(replica);
  };
  move_to(other, R"([{"name": "other"}])");
  move_to(drill.leader(), "null");
}

void await_restarts(const Scenario& it, const Replica& leader, std::string_view vpa,
                    std::string_view tree) {
  wait_until("the actor has been restarted twice", [&] {
    return leader.metric("plumb_actor_restarts_total", fmt::format("vpa_{}", tree)) >= 2;
  });
  Duration pause{};
  for (const auto& restart : leader.events("vpa_actor_restarting")) {
    expect_equal("the restarted VPA", restart["vpa"], fmt::format("{}/{}", it.ns(), vpa));
    const auto next = sandbox::must(kube::parse_duration(restart.value("after", "")));
    expect(next > std::exchange(pause, next), "the pause between restarts does not grow");
  }
  expect_equal("transitions", leader.metric("plumb_leader_transitions_total"), 1);
}

const ReplicaOptions open_to_faults{.flags = {{"allow-fault-injection", "true"}}};

void failed_recommender_resumes(Scenario& it) {
  Drill drill{it, Drill::Timing::long_lease, open_to_faults};
  inject_fault(it, "web", "recommender");
  const Workload bystander{.name = "bystander", .usage = steady_usage};
  it.deploy(bystander);
  it.autoscale(bystander, {"Off"});
  await_restarts(it, drill.leader(), "web", "recommender");
  it.await_target(steady_target, bystander.name);
  drill.expect_target_kept();

  inject_fault(it, "web", nullptr);
  drill.expect_history_kept();
  drill.expect_recommending(drill.leader());
}

void failed_updater_resumes(Scenario& it) {
  Drill drill{it, Drill::Timing::long_lease, open_to_faults};
  const Workload victim{.name = "victim"};
  const auto before = it.deploy(victim);
  it.autoscale(victim, {});
  inject_fault(it, victim.name, "updater");
  it.advise(victim, {{"200m/200Mi"}});
  await_restarts(it, drill.leader(), victim.name, "updater");
  drill.expect_recommending(drill.leader());
  it.expect_kept(victim, before);

  inject_fault(it, victim.name, nullptr);
  it.await_eviction();
}

}  // namespace

void add_history_cases(Suite& suite) {
  suite.add("CrashesKeepPeaksAndOomBumpsAndCountThemOnce", crashes_keep_peaks_and_bumps);
  suite.add("HistoryOutlivesItsTargetAndItsSelector", history_outlives_its_target);
  suite.add("HistoryFollowsAVpaBetweenRecommenders", history_follows_its_vpa);
  suite.add("AVpasFailedRecommenderResumesFromItsCheckpoint", failed_recommender_resumes);
  suite.add("AVpasFailedUpdaterIsRestarted", failed_updater_resumes);
}

}  // namespace plumb::e2e
