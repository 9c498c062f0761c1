#include <algorithm>
#include <csignal>

#include "kube/base/base64.hpp"
#include "tests/e2e/decreases/cases.hpp"
#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

const ReplicaOptions alone{Command::run, {{"leader-elect", "false"}}};

std::string registration_path() {
  return kinds::webhook_configuration.path({.name = Name{"vpa-webhook-config"}});
}

void set_trusted_bundle(const Scenario& it, const std::string& certificate) {
  auto webhooks = it.admin().get(registration_path())["webhooks"];
  webhooks[0]["clientConfig"]["caBundle"] = kube::encode_base64(certificate);
  it.admin().patch(registration_path(), {{"webhooks", webhooks}});
}

void await_broken_webhook(const Scenario& it) {
  auto probe = autoscaler_object({.name = "probe"}, {});
  probe["spec"].erase("updatePolicy");
  wait_until("the API server gets nothing from the webhook", [&] {
    return !it.admin().create(kinds::vpa.path(it.ns()) + "?dryRun=All", probe)["spec"].contains(
        "updatePolicy");
  });
}

struct OutageRow {
  std::string name;
  std::function<void(const Scenario&)> begin;
  std::function<void(const Scenario&)> end;
};

void outage_stops_evictions_alone(Scenario& it, const OutageRow& row) {
  const Workload web{.replicas = 2};
  const Workload resized{.name = "resized", .replicas = 2};
  const auto before = it.deploy(web);
  it.deploy(resized);
  const auto& plumb = start_afresh(it, alone);
  it.autoscale(web, {});
  it.autoscale(resized, {"InPlaceOrRecreate"});
  wait_until("Plumb has registered", [&] { return !plumb.events("webhook_registered").empty(); });
  {
    const std::shared_ptr<void> outage{nullptr, [&](void*) { row.end(it); }};
    row.begin(it);
    for (const auto& workload : {web, resized}) it.set_usage(workload, steady_usage);
    await_hold(it, {"WebhookUnavailable", "check the MutatingWebhookConfiguration"});
    it.await_requests(resized, steady_target);
    it.expect_kept(web, before);
    expect_equal("plumb_updates_paused", plumb.metric("plumb_updates_paused"), 1);
  }
  it.await_requests(web, steady_target);
  wait_until("the audit log shows two evictions", [&] { return it.evictions().size() == 2; });
}

std::vector<OutageRow> outage_rows() {
  using Flow = sandbox::Relay::Flow;
  return {{"AnUnreachableWebhookStopsEvictionsUntilItIsBack",
           [](const Scenario& it) { it.cluster().webhook_service.set_flow(Flow::stalled); },
           [](const Scenario& it) { it.cluster().webhook_service.set_flow(Flow::open); }},
          {"ADistrustedWebhookStopsEvictionsUntilItIsTrusted",
           [](const Scenario& it) {
             set_trusted_bundle(it, it.cluster().control_plane.authority().certificate());
             await_broken_webhook(it);
           },
           [](const Scenario& it) {
             set_trusted_bundle(it, it.cluster().webhook_authority.certificate());
           }},
          {"ALostRegistrationStopsEvictionsUntilPlumbRestoresIt",
           [](const Scenario& it) {
             it.admin().remove(registration_path());
             await_broken_webhook(it);
           },
           [](const Scenario&) {}}};
}

/// A namespace whose pods come back as they were, whatever Plumb gives them.
struct Stubborn {
  explicit Stubborn(const Scenario& parent) : it(parent.neighbour("stubborn")) { it.deploy(web); }

  Scenario it;
  Workload web{.usage = steady_usage};
  std::unique_ptr<listeners::HttpServer> webhook = add_later_webhook(it, R"([{"op": "add",
      "path": "/spec/containers/0/resources/requests", "value": {"cpu": "100m", "memory": "100Mi"}}])");
};

void backoff_survives_a_failover(Scenario& it) {
  const Stubborn stubborn{it};
  const auto& leader = start_afresh(it, {});
  stubborn.it.autoscale(stubborn.web, {});
  stubborn.it.await_condition("EvictionBackoff", {"failure 1"});
  await_hold(stubborn.it, {"ReplacementUnchanged"});

  const auto& standby = it.start({});
  wait_until("the standby is ready", [&] { return standby.get("/readyz").ok(); });
  leader.process().signal(SIGKILL);
  it.await_control_loop();
  stubborn.it.await_condition("EvictionBackoff");
  const auto evictions = stubborn.it.evictions();
  // On a very slow machine the back-off may have run out.
  expect(evictions.size() == 1 || evictions[1].received - evictions[0].received > 50s,
         "the new leader evicted again, though the first pod came back unchanged");
}

void breaker_waits_for_a_canary(Scenario& it) {
  const std::array<Stubborn, 3> failing{Stubborn{it}, Stubborn{it}, Stubborn{it}};
  const Stubborn canary{it};
  const Workload web{.replicas = 4, .usage = steady_usage};
  it.deploy(web);
  const auto& plumb = start_afresh(it, alone);
  for (const auto& one : failing) one.it.autoscale(one.web, {});
  await_complaint(plumb, {"evictions_paused"});

  canary.it.autoscale(canary.web, {});
  canary.it.await_condition("EvictionBackoff");
  it.autoscale(web, {});
  await_hold(it, {"EvictionsPaused", "canary"});
  it.await_requests(web, steady_target);
  await_complaint(plumb, {"evictions_resumed"});

  const auto first_in = [](const Scenario& place) { return place.evictions().at(0).received; };
  for (const auto& one : failing) {
    expect(first_in(canary.it) - first_in(one.it) >= 5s, "the first canary went before its time");
  }
  expect(first_in(it) - first_in(canary.it) >= 10s,
         "the pause did not double after a failed canary");
}

std::ptrdiff_t evictions_between(const Scenario& it, Time from, Time to) {
  return std::ranges::count_if(it.evictions(), [&](const AuditEntry& entry) {
    return entry.received > from && entry.received < to;
  });
}

/// When the first pod whose name starts with `prefix` was evicted.
Time await_eviction_of(const Scenario& it, std::string_view prefix) {
  std::optional<Time> first;
  wait_until(fmt::format("a pod of {} is evicted", prefix), [&] {
    for (const auto& entry : it.evictions()) {
      if (!first && entry.name.starts_with(prefix)) first = entry.received;
    }
    return first.has_value();
  });
  return first.value_or(Time{});
}

void evictions_are_paced_fairly(Scenario& it) {
  constexpr int crowd = 12;
  const auto quiet = it.neighbour("quiet");
  const Workload web{.replicas = 2, .usage = steady_usage};
  const Workload greedy{.name = "greedy", .replicas = 2, .containers = {{"100m/1Gi", "/1Gi"}}};
  quiet.deploy(web);
  const auto victim = it.deploy(greedy).front();
  start_afresh(it, alone);
  it.autoscale(greedy, {});
  const auto began = sandbox::now();
  for (int index = 0; index < crowd; ++index) {
    const Workload one{.name = fmt::format("crowd-{}", index)};
    it.deploy(one);
    it.autoscale(one, {});
    it.set_usage(one, steady_usage);
  }
  wait_until("the burst is spent", [&] { return it.evictions().size() > 10; });

  it.set_usage(*victim, "memory=1100Mi");
  quiet.autoscale(web, {});
  wait_until("the kill is counted",
             [&] { return recommended(it.vpa("greedy"), "target").memory.has_value(); });
  const auto victim_due = sandbox::now();
  quiet.await_recommendation();
  const auto quiet_due = sandbox::now();
  expect(evictions_between(it, victim_due, await_eviction_of(it, "greedy")) <= 2,
         "the OOM victim waited behind the crowd");
  expect(evictions_between(it, quiet_due, await_eviction_of(quiet, "web")) <= 4,
         "the quiet namespace waited behind the crowd");

  const auto evictions = it.evictions().size() + quiet.evictions().size();
  const auto allowed = 10 + 0.5 * to_seconds(sandbox::now() - began);
  expect(static_cast<double>(evictions) <= allowed, "{} evictions, where the rate allows {}",
         evictions, allowed);
}

}  // namespace

/// The protections that concern a whole cluster, or need a Plumb of their own.
PLUMB_SUITE(restraint_suite) {
  Suite suite{.name = "Restraint", .one_at_a_time = true};
  suite.add_rows(outage_rows(), outage_stops_evictions_alone, with_resizes);
  suite.add("ABackOffSurvivesAFailover", backoff_survives_a_failover);
  suite.add("FailuresInThreeNamespacesPauseAllUntilACanarySucceeds", breaker_waits_for_a_canary);
  suite.add("EvictionsArePacedFairlyWithOomVictimsFirst", evictions_are_paced_fairly);
  add_installation_cases(suite);
  add_restart_cases(suite);
  add_prometheus_trial_case(suite);
  return suite;
}

}  // namespace plumb::e2e
