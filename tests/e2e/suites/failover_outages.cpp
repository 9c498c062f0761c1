#include "tests/e2e/suites/failover_drill.hpp"

namespace plumb::e2e {
namespace {

/// Counts a replica's requests from now on, answered or not.
class StormGauge {
 public:
  explicit StormGauge(const Replica& replica) : replica_(replica) {}

  /// Each of a dozen watches retries a few times at first. A loop would make thousands.
  void expect_calm() const {
    const auto sent = requests() - before_;
    const auto seconds = to_seconds(sandbox::now() - began_);
    expect(sent < 100 + 30 * seconds, "{} requests in {:.1f} s of outage", sent, seconds);
  }

 private:
  double requests() const { return replica_.metric("plumb_api_requests_total"); }

  const Replica& replica_;
  Time began_ = sandbox::now();
  double before_ = requests();
};

/// Call as the outage ends. A starting server may serve before it says so, from `since` on.
void expect_recovery(Drill& drill, std::string_view what, Time since = sandbox::now()) {
  const auto ended = sandbox::now();
  const auto& leader = drill.leader();
  const auto renewed = await_request(leader, "has the Lease", since, sandbox::is_lease_write);
  const auto read = await_request(leader, "has read usage", since, &AuditEntry::is_usage_read);
  print_time(fmt::format("End of {} until the Lease is renewed", what), renewed - ended);
  print_time(fmt::format("End of {} until usage is read", what), read - ended);
  drill.expect_history_kept();
  drill.expect_one_writer();
}

struct Restart {
  std::string name;
  std::string what;
  void (sandbox::ControlPlane::*stop)();
  void (sandbox::ControlPlane::*start)();
};

void restart_is_survived(Scenario& it, const Restart& restart) {
  Drill drill{it, Drill::measurable(Drill::Timing::short_lease)};
  auto& control_plane = it.cluster().control_plane;
  const StormGauge gauge{drill.leader()};
  Time stepped_down;
  {
    const std::shared_ptr<void> outage{nullptr, [&](void*) { (control_plane.*restart.start)(); }};
    (control_plane.*restart.stop)();
    await_leading(drill.leader(), false);
    expect_equal("/healthz in the outage", drill.leader().get("/healthz").status, 200);
    stepped_down = sandbox::now();
  }
  gauge.expect_calm();
  expect_recovery(drill, restart.what, stepped_down);

  // Only watches that work again can bring these.
  const Workload later{.name = "later", .usage = steady_usage};
  it.deploy(later);
  it.autoscale(later, {"Off"});
  it.await_target(steady_target, later.name);
}

/// A server that has just started knows no earlier changes, so it refuses older watches as expired.
void expired_watch_is_mended(Scenario& it) {
  auto& control_plane = it.cluster().control_plane;
  sandbox::Relay network{{control_plane.port().number()}};
  Drill drill{it, Drill::Timing::long_lease, {.network = &network}};
  network.set_flow(sandbox::Relay::Flow::cut);
  const Workload missed{.name = "missed", .usage = steady_usage};
  it.deploy(missed);
  it.autoscale(missed, {"Off"});
  control_plane.stop_api_server();
  control_plane.start_api_server();
  const auto reopened = sandbox::now();
  network.set_flow(sandbox::Relay::Flow::open);

  await_request(drill.leader(), "has listed the VPAs again", reopened, [](const AuditEntry& entry) {
    return entry.verb == "list" && entry.resource == kinds::vpa.plural;
  });
  it.await_target(steady_target, missed.name);
  drill.expect_history_kept();
}

struct Refusal {
  std::string name;
  unsigned status = 0;
};

void refusals_are_survived(Scenario& it, const Refusal& refusal) {
  const auto& control_plane = it.cluster().control_plane;
  const auto refuser = control_plane.authority().serve(
      [&](const listeners::HttpRequest&, const listeners::Respond& respond) {
        respond({.status = refusal.status, .body = "try again later"});
      });
  sandbox::Relay network{{control_plane.port().number()}};
  Drill drill{it, Drill::Timing::short_lease, {.network = &network}};
  const StormGauge gauge{drill.leader()};
  network.redirect(refuser->port());
  await_complaint(drill.leader(), {fmt::format("HTTP {}", refusal.status)});
  await_leading(drill.leader(), false);
  gauge.expect_calm();
  drill.expect_target_kept();
  network.redirect(control_plane.port().number());
  expect_recovery(drill, fmt::format("the {}s", refusal.status));
}

void work_goes_on_over_a_bad_network(Scenario& it) {
  sandbox::Relay network{{it.cluster().control_plane.port().number()}};
  Drill drill{it, Drill::Timing::long_lease, {.network = &network}};
  const auto& leader = drill.leader();
  network.set_flow(sandbox::Relay::Flow::slow);
  drill.expect_recommending(leader);

  const StormGauge gauge{leader};
  network.set_flow(sandbox::Relay::Flow::lossy);
  wait_until("a dozen replies have been cut", [&] {
    drill.expect_target_kept();
    return leader.metric("plumb_api_requests_total", R"(code="0")") >= 12;
  });
  drill.expect_recommending(leader);
  gauge.expect_calm();
  network.set_flow(sandbox::Relay::Flow::open);
  expect_recovery(drill, "the cut replies");
}

void metrics_outage_is_survived(Scenario& it) {
  Drill drill{it, Drill::Timing::long_lease};
  const StormGauge gauge{drill.leader()};
  {
    auto& metrics = it.cluster().metrics;
    const std::shared_ptr<void> outage{nullptr, [&](void*) { metrics.set_down(false); }};
    metrics.set_down(true);
    wait_until("five reads of usage have failed", [&] {
      drill.expect_target_kept();
      return drill.leader().metric("vpa_recommender_metric_server_responses",
                                   R"(is_error="true")") >= 5;
    });
    gauge.expect_calm();
  }
  expect_recovery(drill, "the metrics outage");
}

}  // namespace

void add_outage_cases(Suite& suite) {
  using sandbox::ControlPlane;
  suite.add("AMetricsOutageLowersNothing", metrics_outage_is_survived);
  suite.add("WorkGoesOnThroughSlowAndCutReplies", work_goes_on_over_a_bad_network);
  suite.add("WhatAnExpiredWatchMissedIsListed", expired_watch_is_mended);
  suite.add_rows<Refusal>({{"ThrottlingCausesNoStorm", 429}, {"ServerErrorsCauseNoStorm", 500}},
                          refusals_are_survived);
  suite.add_rows<Restart>({{"ARestartOfEtcdLosesNothing", "etcd's restart",
                            &ControlPlane::stop_etcd, &ControlPlane::start_etcd},
                           {"ARestartOfTheApiServerLosesNothing", "the API server's restart",
                            &ControlPlane::stop_api_server, &ControlPlane::start_api_server}},
                          restart_is_survived);
}

}  // namespace plumb::e2e
