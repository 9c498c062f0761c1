#include <csignal>

#include "tests/e2e/suites/failover_drill.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

using Flow = sandbox::Relay::Flow;

/// Returns when the standby got the Lease. Call `raise_usage` before the event.
Time expect_takeover(Drill& drill, const Replica& standby, Time event, std::string_view what) {
  const auto claimed = await_request(standby, "has the Lease", {}, sandbox::is_lease_write);
  const auto read = await_request(standby, "has read usage", {}, &AuditEntry::is_usage_read);
  print_time(fmt::format("{} until the standby has the Lease", what), claimed - event);
  print_time(fmt::format("{} until it reads usage", what), read - event);
  drill.await_raised_target();
  // The old leader may just have seen the new usage itself.
  if (const auto written = first_request(standby, {}, is_status_write)) {
    print_time(fmt::format("{} until it writes a new target", what), *written - event);
  } else {
    drill.expect_recommending(standby);
  }
  const auto is_list = [](const AuditEntry& entry) {
    return entry.verb == "list" && !entry.is_usage_read();
  };
  expect(!first_request(standby, claimed, is_list), "the new leader had to list objects");
  drill.expect_one_writer();
  return claimed;
}

void standby_is_healthy_and_idle(Scenario& it) {
  Drill drill{it, Drill::Timing::long_lease};
  const auto& standby = drill.start();
  drill.expect_recommending(drill.leader());
  for (const auto* replica : {&drill.leader(), &standby}) {
    const int leads = replica == &standby ? 0 : 1;
    expect_equal("/healthz", replica->get("/healthz").status, 200);
    expect_equal("/readyz", replica->get("/readyz").status, 200);
    expect_equal("plumb_leader", replica->metric("plumb_leader"), leads);
    expect_equal("transitions", replica->metric("plumb_leader_transitions_total"), leads);
    drill.expect_admitting(*replica);
  }
  expect(
      drill.leader().get("/metrics").body.find("\nplumb_oldest_unsaved_checkpoint_age_seconds ") !=
          std::string::npos,
      "the leader does not say how old its unsaved history is");
  expect_equal("writes by the standby", standby.requests(&AuditEntry::is_leader_write).size(), 0);
  expect(standby.events("watch_failed").empty(), "the standby's watches fail");
}

void terminated_leader_hands_over(Scenario& it) {
  Drill drill{it, Drill::measurable(Drill::Timing::long_lease)};
  const auto& leader = drill.leader();
  const auto& standby = drill.start();
  drill.expect_target_kept();
  drill.raise_usage();
  const auto signalled = sandbox::now();
  leader.process().signal(SIGTERM);
  wait_until("the leader is no longer ready", [&] { return leader.get("/readyz").status == 503; });
  drill.expect_admitting(leader);

  // The Lease lasts an hour, so the standby gets it only if the leader has released it.
  expect_takeover(drill, standby, signalled, "SIGTERM");
  expect_equal("the exit status", leader.process().wait(), 0);
  const auto stopped =
      sandbox::must(kube::parse_time(leader.events("stopped").at(0).value("time", "")));
  expect(*stopped + 1ms >= signalled + 5s, "the webhook did not wait for its endpoint to drain");
}

void killed_leader_is_waited_out(Scenario& it) {
  Drill drill{it, Drill::measurable(Drill::Timing::short_lease)};
  const auto& standby = drill.start();
  drill.leader().process().signal(SIGKILL);
  drill.raise_usage();
  await_leading(standby);
  const auto ran_out =
      drill.leader().requests(sandbox::is_lease_write).back().received + drill.lease_duration();
  const auto claimed = expect_takeover(drill, standby, ran_out, "End of the lease");
  expect(claimed >= ran_out, "the standby took a Lease that had not run out");
}

/// The old leader has just come back, and finds that `standby` has the Lease.
void expect_a_comeback(Drill& drill, const Replica& standby) {
  const auto& former = drill.leader();
  await_leading(former, false);
  await_request(former, "has read the Lease", sandbox::now(), [](const AuditEntry& entry) {
    return entry.name == sandbox::election_lease && entry.verb == "get";
  });
  drill.expect_recommending(standby);
  drill.expect_admitting(former);

  standby.process().signal(SIGTERM);
  await_leading(former);
  drill.expect_history_kept();
  drill.expect_recommending(former);
  expect(former.metric("plumb_leader_transitions_total") >= 3, "a transition was not counted");
  drill.expect_one_writer();
}

void partitioned_leader_stops_writing(Scenario& it) {
  sandbox::Relay network{{it.cluster().control_plane.port().number()}};
  Drill drill{it, Drill::Timing::short_lease, {.network = &network}};
  const auto& standby = drill.start();
  network.set_flow(Flow::stalled);
  await_leading(standby);
  expect_equal("plumb_leader behind the partition", drill.leader().metric("plumb_leader"), 0);
  expect_equal("/healthz behind the partition", drill.leader().get("/healthz").status, 200);
  drill.expect_admitting(drill.leader());

  // What was sent in good time would arrive now, and no fence can call it back.
  network.drop_connections();
  network.set_flow(Flow::open);
  expect_a_comeback(drill, standby);
}

void frozen_leader_wakes_without_writing(Scenario& it) {
  Drill drill{it, Drill::Timing::short_lease};
  const auto& standby = drill.start();
  drill.leader().process().signal(SIGSTOP);
  await_leading(standby);
  drill.expect_recommending(standby);
  // It wakes to overdue timers, and to usage that would change the target.
  drill.raise_usage();
  drill.leader().process().signal(SIGCONT);
  expect_a_comeback(drill, standby);
}

void successor_keeps_to_the_budget(Scenario& it) {
  const Drill drill{it, Drill::Timing::short_lease};
  const auto& standby = drill.start();
  const Workload slow{.kind = &kinds::replica_set, .name = "slow", .replicas = 4};
  const auto become_ready_after = [](const Document& wait) {
    return Document{{"metadata", {{"annotations", {{sandbox::ready_after_annotation, wait}}}}}};
  };
  const auto patch_template = [&](const Document& changes) {
    it.admin().patch(it.path(*slow.kind, slow.name), {{"spec", {{"template", changes}}}});
  };
  it.deploy(slow);
  patch_template(become_ready_after("1h"));
  const auto probe = pod_object(drill.web(), it.admin().get(it.path(*drill.web().kind)));
  wait_until("the API server calls the webhook", [&] {
    return it.admin()
               .create(kinds::pod.path(it.ns()) + "?dryRun=All", probe)
               .dump()
               .find("vpaUpdates") != std::string::npos;
  });
  it.autoscale(slow, {});
  it.advise(slow, {{"200m/200Mi"}});
  // A replacement whose review died with the leader would be unsized, and so be evicted in turn.
  wait_until("half of the pods are replaced", [&] {
    return std::ranges::count_if(it.pods(slow),
                                 [](const PodPtr& pod) { return pod->ready_after > 0s; }) >= 2;
  });

  drill.leader().process().signal(SIGKILL);
  wait_until("the new leader holds pods back",
             [&] { return standby.metric("plumb_held_pods") > 0; });
  drill.expect_history_kept();
  expect_equal("evictions while the replacements start", it.evictions().size(), 2);

  patch_template(become_ready_after(nullptr));
  for (const auto& pod : it.pods(slow)) {
    it.admin().send({.method = kube::Method::patch,
                     .path = kinds::pod.path(pod->meta.key),
                     .body = become_ready_after(nullptr).dump(),
                     .content_type = kube::media::merge_patch});
  }
  it.await_requests(slow, "200m/200Mi");
  const auto all = slow.replicas + drill.web().replicas;
  expect_equal("the fewest Ready pods", it.fewest_ready(all), all - 2);
  drill.expect_one_writer();
}

void denied_lease_names_the_permission(Scenario& it) {
  const auto& replica = it.start({.flags = {{"leader-elect-resource-name", "not-granted"}}});
  await_complaint(replica, {"not-granted", "grant", "update", "leases.coordination.k8s.io"});
  wait_until("the replica is ready", [&] { return replica.get("/readyz").ok(); });
  expect_equal("plumb_leader", replica.metric("plumb_leader"), 0);
  expect_equal("writes", replica.requests(&AuditEntry::is_leader_write).size(), 0);
}

}  // namespace

/// Replicas of `plumb run` that are stopped, cut off or let down by the API server.
PLUMB_SUITE(failover_suite) {
  Suite suite{.name = "Failover", .one_at_a_time = true};
  suite.add("AStandbyIsHealthyReadyAndWritesNothing", standby_is_healthy_and_idle);
  suite.add("SigtermReleasesTheLeaseAndDrainsTheWebhook", terminated_leader_hands_over);
  suite.add("AfterSigkillTheStandbyWaitsOutTheLease", killed_leader_is_waited_out);
  suite.add("APartitionedLeaderStopsWritingAndLeadsAgain", partitioned_leader_stops_writing);
  suite.add("AFrozenLeaderWakesWithoutWritingAndLeadsAgain", frozen_leader_wakes_without_writing);
  suite.add("ANewLeaderKeepsToAPartlyUsedBudget", successor_keeps_to_the_budget);
  suite.add("ADeniedLeaseNamesThePermission", denied_lease_names_the_permission);
  add_history_cases(suite);
  add_outage_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
