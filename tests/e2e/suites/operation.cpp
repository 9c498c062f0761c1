#include <csignal>

#include "kube/base/base64.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// Creates a workload and its VPA, and waits until Plumb has resized it.
void expect_a_working_loop(const Scenario& it, const std::string& name) {
  const Workload workload{.name = name, .replicas = 2, .usage = steady_usage};
  it.deploy(workload);
  // After a restart of the API server, the ReplicaSet controller can miss a pod that is created and
  // evicted before its watch is back. It then creates no replacement for five minutes.
  wait_until("the Deployment counts its pods", [&] {
    const auto stored = it.admin().get(it.path(kinds::deployment, name));
    return field(stored, "/status/replicas") == workload.replicas;
  });
  it.autoscale(workload, {"Auto"});
  it.await_requests(workload, steady_target);
}

std::size_t writes_in(const Scenario& it, const Replica& replica) {
  return replica
      .requests([&](const AuditEntry& entry) {
        return it.ns() == entry.ns && entry.verb != "get" && entry.verb != "list";
      })
      .size();
}

void await_leadership(const Scenario& it, const Replica& replica) {
  const auto identity = replica.election_identity();
  wait_until(identity + " leads", [&] { return lease_holder(it.cluster(), "plumb") == identity; });
}

void standby_takes_over(Scenario& it) {
  const auto& leader = it.start({});
  await_leadership(it, leader);
  const auto& standby = it.start({});
  await_webhook(it.cluster(), standby);
  expect_a_working_loop(it, "before");
  expect(writes_in(it, leader) > 0, "the audit log shows no write by the leader");
  expect_equal("writes by the standby", writes_in(it, standby), 0);
  for (const auto* replica : {&leader, &standby}) {
    expect_equal("/health-check", replica->get("/health-check").body, "OK");
  }
  expect(leader.metric("vpa_recommender_metric_server_responses", R"(is_error="false")") > 0,
         "the leader's metrics count no read of usage");

  leader.process().signal(SIGKILL);
  await_leadership(it, standby);
  expect_a_working_loop(it, "after");
}

void cut_off_leader_gives_way(Scenario& it) {
  sandbox::Relay network{{it.cluster().control_plane.port().number()}};
  const auto& leader = it.start({.network = &network});
  await_leadership(it, leader);
  const auto& standby = it.start({});
  network.set_flow(sandbox::Relay::Flow::stalled);
  await_leadership(it, standby);

  network.set_flow(sandbox::Relay::Flow::cut);
  standby.process().signal(SIGTERM);
  expect_equal("the exit status", standby.process().wait(), 0);
  network.set_flow(sandbox::Relay::Flow::open);
  await_leadership(it, leader);
}

void control_plane_restart_is_survived(Scenario& it) {
  const auto& replica = it.start({});
  await_webhook(it.cluster(), replica);
  expect_a_working_loop(it, "before");
  auto& control_plane = it.cluster().control_plane;
  control_plane.stop_api_server();
  control_plane.stop_etcd();
  control_plane.start_etcd();
  control_plane.start_api_server();
  await_webhook(it.cluster(), replica);
  expect_a_working_loop(it, "after");
}

void metrics_outage_withdraws_nothing(Scenario& it) {
  const auto& replica = it.start({Command::recommender});
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"Off"});
  it.await_target(steady_target);

  const std::shared_ptr<void> outage{nullptr, [&](void*) { it.cluster().metrics.set_down(false); }};
  it.cluster().metrics.set_down(true);
  wait_until("three reads of usage have failed", [&] {
    return replica.metric("vpa_recommender_metric_server_responses", R"(is_error="true")") >= 3;
  });
  await_complaint(replica, {"metrics.k8s.io"});
  expect_equal("the target", describe(recommended(it.vpa(), "target")), steady_target);
}

void updater_waits_for_the_webhook(Scenario& it) {
  const auto lease = kinds::lease.path({Name{"kube-system"}, Name{"vpa-admission-controller"}});
  if (it.admin().find(lease)) it.admin().remove(lease);
  const Workload resized{.name = "resized"};
  const Workload evicted{.name = "evicted"};
  const auto before = it.deploy(resized);
  it.deploy(evicted);
  it.autoscale(resized, {"InPlaceOrRecreate"}, {{"200m/200Mi"}});
  it.autoscale(evicted, {"Recreate"}, {{"200m/200Mi"}});

  const auto& updater = it.start({Command::updater});
  const auto missed_lease = [](const AuditEntry& entry) {
    return entry.resource == "leases" && entry.status == 404;
  };
  wait_until("the updater has looked for the Lease four times",
             [&] { return updater.requests(missed_lease).size() >= 4; });
  it.expect_kept(resized, before);

  it.start({Command::admission_controller});
  it.await_requests(resized, "200m/200Mi");
  it.await_requests(evicted, "200m/200Mi");
}

void certificates_are_reloaded(Scenario& it) {
  auto& cluster = it.cluster();
  const auto& replica = it.start({Command::admission_controller});
  await_webhook(cluster, replica);

  cluster.webhook_authority = sandbox::Authority{cluster.scratch, "webhook"};
  const auto& authority = cluster.webhook_authority.certificate();
  const sandbox::Client trusting_only_the_new{
      {.server = "https://" + replica.webhook_port().address(),
       .tls = {.authority = {.text = authority}}}};
  wait_until("the webhook shows the new certificate",
             [&] { return trusting_only_the_new.send({.path = "/"}).status != 0; });
  wait_until("the registration has the new authority", [&] {
    const auto path = kinds::webhook_configuration.path({.name = Name{"vpa-webhook-config"}});
    return field(it.admin().get(path), "/webhooks/0/clientConfig/caBundle") ==
           kube::encode_base64(authority);
  });
  // The schema alone would accept it.
  const auto invalid = autoscaler_object({}, {.update_policy = R"("minReplicas": 0)"}).dump();
  wait_until("an invalid VPA is denied", [&] {
    const auto path = kinds::vpa.path(it.ns()) + "?dryRun=All";
    return it.admin().send({.method = kube::Method::post, .path = path, .body = invalid}).status ==
           422;
  });
}

void another_installation_is_left_alone(Scenario& it) {
  auto& cluster = it.cluster();
  sandbox::Relay its_service;
  const auto& other = it.start({Command::admission_controller,
                                {{"webhook-port", std::to_string(its_service.port().number())},
                                 {"status-lease-update-interval", "1s"}}});
  its_service.add_backend(other.webhook_port().number());
  wait_until("it has registered", [&] { return !other.events("webhook_registered").empty(); });
  const auto path = kinds::webhook_configuration.path({.name = Name{"vpa-webhook-config"}});
  const auto theirs = it.admin().get(path);

  const auto& plumb = it.start({});
  wait_until("Plumb has read the configuration", [&] {
    return plumb.events("webhook_registered").size() + plumb.events("another_installation").size();
  });
  expect_equal("the configuration", it.admin().get(path), theirs);
  await_complaint(plumb, {"vpa-webhook-config", "Stop its updater"});
  expect_equal("/readyz", plumb.get("/readyz").status, 503);
  expect_equal("claims to lead", plumb.events("leading_started").size(), 0);

  other.process().signal(SIGKILL);
  await_leadership(it, plumb);
  await_webhook(cluster, plumb);
}

}  // namespace

/// `plumb run`, and what befalls a whole cluster.
PLUMB_SUITE(operation_suite) {
  Suite suite{.name = "Operation", .one_at_a_time = true};
  add_schema_cases(suite);
  add_encoding_cases(suite);
  add_start_up_cases(suite);
  suite.add("OnlyTheLeaderWritesAndTheStandbyTakesOver", standby_takes_over);
  suite.add("ALeaderThatIsCutOffGivesWayAndCanLeadAgain", cut_off_leader_gives_way);
  suite.add("AMetricsOutageWithdrawsNothing", metrics_outage_withdraws_nothing);
  suite.add("NothingIsEvictedUntilTheWebhookHasItsLease", updater_waits_for_the_webhook,
            with_resizes);
  suite.add("NewCertificatesAreServedAndRegistered", certificates_are_reloaded);
  suite.add("AnotherInstallationIsLeftAloneUntilItStops", another_installation_is_left_alone);
  suite.add("ARestartOfTheControlPlaneIsSurvived", control_plane_restart_is_survived);
  return suite;
}

}  // namespace plumb::e2e
