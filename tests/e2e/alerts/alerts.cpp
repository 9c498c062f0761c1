#include <csignal>

#include "tests/e2e/alerts/alert_watch.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/inspection/doctor.hpp"

namespace plumb::e2e {
namespace {

constexpr std::string_view values_for_alerts = R"("flags": {"updater-interval": "1s",
    "min-history": "0s", "trial-duration": "0s", "allow-fault-injection": true,
    "feature-gates": "InPlace=true", "webhook-drain-time": "500ms"})";

const Workload sampled{.replicas = 2, .usage = steady_usage};

/// The chart, with pods that run and a Prometheus that watches them.
struct Monitored {
  explicit Monitored(const Scenario& it, int pods = 2) : release(it, values_for_alerts) {
    release.start(pods);
    release.await_reached();
    alerts.emplace(it, release);
  }

  std::vector<std::string> doctor_flags() const { return {"-n", release.key().ns.str()}; }

  /// Sends SIGTERM to the leader, and returns it once it has ended.
  const ChartPod& stop_leader() {
    const auto& leader = release.leader();
    release.service().remove_backend(leader.webhook_port().number());
    leader.process().signal(SIGTERM);
    leader.process().wait();
    return leader;
  }

  Release release;
  std::optional<AlertWatch> alerts;
};

void rolling_upgrade_fires_nothing(Scenario& it) {
  Monitored plumb{it, 3};
  it.deploy(sampled);
  it.autoscale(sampled, {});
  it.await_requests(sampled, steady_target);
  for (int replaced = 0; replaced < 3; ++replaced) {
    plumb.release.start();
    plumb.alerts->scrape(plumb.release.pods());
    plumb.release.stop_oldest();
  }
  plumb.alerts->scrape(plumb.release.pods());
  plumb.alerts->let_pass(22);
  expect_equal("the alerts", plumb.alerts->ever_fired(), Document::array());
  await_finding(it, {"writes", "passed", {}}, plumb.doctor_flags());
}

void unreachable_webhook_fires(Scenario& it) {
  Monitored plumb{it};
  plumb.release.service().set_flow(sandbox::Relay::Flow::cut);
  plumb.alerts->await("PlumbWebhookUnreachable");
  const auto& leader = plumb.release.leader();
  wait_until("it is logged", [&] { return !leader.logged("webhook_unreachable").empty(); });
  plumb.release.service().set_flow(sandbox::Relay::Flow::open);
  wait_until("its end is logged", [&] { return !leader.logged("webhook_reachable").empty(); });
}

void empty_metrics_fire(Scenario& it) {
  Monitored plumb{it};
  const Workload unsampled{.replicas = 1};
  const auto pod = it.deploy(unsampled).front();
  it.autoscale(unsampled, {"Off"});
  expect_equal("the usage", it.admin().get(kinds::pod_metrics.path(it.ns()))["items"],
               Document::array());
  plumb.alerts->await("PlumbRecommendationsStale");
  it.admin().patch(kinds::pod.path(pod->meta.key, "status"),
                   {{"status", {{"startTime", kube::format_time(sandbox::now() - 1h)}}}});
  await_finding(it, {"metrics", "failed", {"answers, but has no usage", pod->meta.key.name.str()}},
                plumb.doctor_flags());
}

void denied_writes_fire_through_a_failover(Scenario& it) {
  const std::vector bindings{
      deny_writes(it, "pods/eviction", "no evictions today"),
      deny_writes(it, "pods/resize", "no resizes today"),
      deny_writes(it, "verticalpodautoscalercheckpoints", "no history today")};
  Monitored plumb{it, 3};
  for (const auto& [name, mode] : {std::pair{"evicted", "Recreate"}, {"resized", "InPlace"}}) {
    auto workload = sampled;
    workload.name = name;
    it.deploy(workload);
    it.autoscale(workload, {mode});
  }
  it.await_condition("CheckpointNotSaved", {"no history today"}, "evicted");
  expect(!plumb.stop_leader().logged("history_unsaved").empty(), "unsaved history was not logged");
  for (const auto& [write, refusal] : {std::pair{"eviction", "no evictions today"},
                                       {"resize", "no resizes today"},
                                       {"checkpoint", "no history today"}}) {
    plumb.alerts->await("PlumbWritesFailing", {{"write", write}});
    await_finding(it, {"writes", "failed", {refusal}}, plumb.doctor_flags());
  }
  const auto since = plumb.alerts->await("PlumbWritesFailing", {{"write", "eviction"}})["activeAt"];
  plumb.stop_leader();
  plumb.release.leader();
  plumb.alerts->let_pass(8);
  expect_equal("the start of the alert",
               plumb.alerts->await("PlumbWritesFailing", {{"write", "eviction"}})["activeAt"],
               since);

  it.admin().remove(bindings.front());
  it.admin().patch(it.path(kinds::vpa, "resized"),
                   members(R"("spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}})"));
  await_finding(it, {"writes", "warning", {"pods are evicted because", "no resizes today"}},
                plumb.doctor_flags());
}

void flapping_leader_fires(Scenario& it) {
  Monitored plumb{it};
  const auto lease = kinds::lease.path(plumb.release.key());
  const auto hand_to = [&](const std::string& holder) {
    it.admin().patch(lease,
                     {{"spec", {{"holderIdentity", holder}, {"leaseDurationSeconds", 600}}}});
  };
  wait_until("an alert fires", [&] {
    plumb.release.leader();
    plumb.alerts->let_pass(1);
    hand_to("rival");
    plumb.alerts->let_pass(2);
    hand_to("");
    return !plumb.alerts->ever_fired(R"(alertname="PlumbLeaderFlapping")").empty();
  });
}

void lone_replica_and_failing_actor_fire(Scenario& it) {
  Monitored plumb{it, 3};
  it.deploy(sampled);
  it.autoscale(sampled, {"Off"});
  it.await_recommendation();
  plumb.stop_leader();
  plumb.stop_leader();
  plumb.alerts->await("PlumbReplicasMissing");
  // Restarts slow down to one a minute, and these rules' minutes are short. A new VPA starts anew.
  for (int number = 0; plumb.alerts->ever_fired(R"(alertname="PlumbActorFailing")").empty();
       ++number) {
    expect(number < 30, "no alert fires for the actor");
    it.autoscale({.name = fmt::format("broken-{}", number)},
                 {.mode = "Off", .annotations = {{"plumb.vpa/inject-fault", "recommender"}}});
    plumb.alerts->let_pass(2);
  }
  plumb.alerts->await("PlumbActorFailing", {{"actor", "vpa_recommender"}});
  inject_fault(it, "web", "recommender");
  const Tenant tenant{it};
  wait_until("explain names the actor", [&] {
    return tenant.explain()["notes"].dump().find("The actor vpa_recommender failed") !=
           std::string::npos;
  });
}

void repeated_oom_kills_fire(Scenario& it) {
  Monitored plumb{it};
  const Workload leaking{
      .replicas = 1, .containers = {{"100m/100Mi", "/100Mi"}}, .usage = "memory=1Gi"};
  it.autoscale(leaking, {"Off"});
  it.create(*leaking.kind, workload_object(leaking));
  // The kubelet's back-off grows longer than these rules' 15 minutes. A new pod starts anew.
  wait_until("an alert fires", [&] {
    plumb.alerts->let_pass(5);
    it.admin().remove(kinds::pod.path(it.ns()));
    return !plumb.alerts->ever_fired(R"(alertname="PlumbWorkloadOomKilled")").empty();
  });
  plumb.alerts->await("PlumbWorkloadOomKilled",
                      {{"vpa_namespace", it.ns().str()}, {"vpa_name", "web"}});
}

void one_of_two_clusters_has_no_leader(Scenario& it) {
  Monitored plumb{it};
  const Scenario elsewhere{it.stage(), "far-cluster"};
  Release other{elsewhere, values_for_alerts};
  other.start(2);
  other.leader();
  plumb.alerts->scrape(other.pods(), "there");
  it.admin().patch(kinds::lease.path(other.key()),
                   {{"spec", {{"holderIdentity", "rival"}, {"leaseDurationSeconds", 600}}}});
  const auto alert = plumb.alerts->await("PlumbHasNoLeader", {{"site", "there"}});
  expect_equal("the severity", alert["labels"]["severity"], "critical");
  expect_equal("the healthy cluster's alerts", plumb.alerts->ever_fired(R"(site="here")"),
               Document::array());
}

}  // namespace

/// Real faults, and a real Prometheus with the chart's rules.
PLUMB_SUITE(alerts_suite) {
  Suite suite{.name = "Alerts", .most_at_once = 4};
  suite.add("AHealthyFleetFiresNothingThroughARollingUpgrade", rolling_upgrade_fires_nothing);
  suite.add("DeniedWritesFireThroughAFailover", denied_writes_fire_through_a_failover,
            with_resizes);
  suite.add("RepeatedOomKillsFire", repeated_oom_kills_fire);
  suite.add("LoneReplicaAndFailingActorFire", lone_replica_and_failing_actor_fire);
  suite.add("FlappingFires", flapping_leader_fires);
  suite.add("UnreachableWebhookFiresWithNoEvictionDue", unreachable_webhook_fires);
  suite.add("EmptyMetricsFireAndFailDoctor", empty_metrics_fire);
  suite.add("OneOfTwoClustersHasNoLeader", one_of_two_clusters_has_no_leader);
  return suite;
}

}  // namespace plumb::e2e
