// Plumb beside other users of a cluster: other installations, and the API server's other clients.

#include "tests/e2e/install/install.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

const Workload steady_twins{.replicas = 2, .usage = steady_usage};

void await_metric_line(const ChartPod& pod, const std::string& line) {
  wait_until("Plumb exports " + line, [&] {
    return pod.get("/metrics").body.find("\n" + line + "\n") != std::string::npos;
  });
}

void another_webhook_cannot_answer_the_probe(Scenario& it) {
  Release other{it, R"("flags": {"recommender-name": "other"})", "-other"};
  other.start();
  other.await_reached();
  Release release{it, R"("flags": {"updater-interval": "1s"})"};
  release.start();
  const auto& pod = release.leader();
  release.service().remove_backend(pod.webhook_port().number());
  release.service().drop_connections();
  await_metric_line(pod, "plumb_webhook_unreachable 1");

  const auto before = it.deploy(steady_twins);
  it.autoscale(steady_twins, {});
  it.await_condition("UpdateHeld", {"WebhookUnavailable"});
  it.expect_untouched(steady_twins, before);
  release.service().add_backend(pod.webhook_port().number());
  it.await_requests(steady_twins, steady_target);
}

void two_releases_split_a_fleet(Scenario& it) {
  const auto team = it.neighbour("team");
  Release first{it, ""};
  Release second{it, fmt::format(R"("namespaces": ["{}"])", team.ns()), "-team"};
  first.start();
  second.start();
  for (const Scenario* part : {static_cast<const Scenario*>(&it), &team}) {
    part->deploy(steady_twins);
    part->autoscale(steady_twins, {});
  }
  it.await_requests(steady_twins, steady_target);
  team.await_requests(steady_twins, steady_target);
  const auto writes_in = [](const Release& release, const Name& ns) {
    return release
        .requests([&](const AuditEntry& entry) { return entry.is_write() && ns == entry.ns; })
        .size();
  };
  expect_equal("writes of the first release in the other's namespace", writes_in(first, team.ns()),
               0);
  expect_equal("writes of the second release in the other's namespace", writes_in(second, it.ns()),
               0);
}

void only_leases_get_the_leaders_priority(Scenario& it) {
  Release release{it, ""};
  release.start();
  const auto name = release.key().name.str();
  for (const auto& [schema, level] :
       {std::pair<std::string, std::string>{name, name}, {name + "-leases", "leader-election"}}) {
    const auto series = fmt::format(
        R"(apiserver_flowcontrol_dispatched_requests_total{{flow_schema="{}",priority_level="{}"}})",
        schema, level);
    wait_until("the API server exports " + series, [&] {
      return it.admin().send({.path = "/metrics", .accept = "text/plain"}).body.find(series) !=
             std::string::npos;
    });
  }
}

}  // namespace

void add_sharing_cases(Suite& suite) {
  suite.add("AnotherInstallationsWebhookCannotAnswerTheProbe",
            another_webhook_cannot_answer_the_probe);
  suite.add("TwoReleasesSplitAFleetByNamespace", two_releases_split_a_fleet);
  suite.add("OnlyLeasesGetThePriorityLevelOfLeaders", only_leases_get_the_leaders_priority);
}

}  // namespace plumb::e2e
