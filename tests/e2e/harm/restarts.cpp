#include <csignal>

#include "tests/e2e/harm/cases.hpp"

namespace plumb::e2e {
namespace {

/// A namespace whose replacements never have the new size.
struct Overruled {
  explicit Overruled(const Scenario& parent) : it(parent.neighbour("overruled")) {
    it.deploy(web);
    it.autoscale(web, {});
  }

  Scenario it;
  Workload web{.replicas = 2, .usage = steady_usage};
  std::unique_ptr<listeners::HttpServer> webhook = overrule_requests(it, "100m/100Mi");
};

void record_old_failure(const Scenario& it) {
  auto failure = members(R"("type": "EvictionBackoff", "status": "True", "message": "failure 3")");
  failure["lastTransitionTime"] = kube::format_time(sandbox::now() - 3h);
  it.admin().patch(it.path(kinds::vpa, "web", "status"),
                   {{"status", {{"conditions", Document::array({failure})}}}});
}

void pauses_outlast_their_leader(Scenario& it) {
  const ReplicaOptions options{.flags = {{"leader-elect", "false"}, {"updater-interval", "1m"}}};
  forget_vpas(it);
  const std::array<Overruled, 3> failing{Overruled{it}, Overruled{it}, Overruled{it}};
  const auto& veteran = failing.front().it;
  record_old_failure(veteran);
  const auto& first = it.start(options);
  veteran.await_condition("EvictionBackoff", {"failure 4", "8m0s"});
  for (const auto& one : failing) one.it.await_condition("EvictionBackoff", {"in a row"});
  await_complaint(first, {"evictions_paused"});
  first.process().signal(SIGKILL);
  first.process().wait();

  const Workload web{.replicas = 2, .usage = steady_usage};
  const auto before = it.deploy(web);
  it.autoscale(web, {});
  it.start(options);
  it.await_condition("UpdateHeld", {"EvictionsPaused", "a canary eviction at"});
  it.expect_untouched(web, before);
  veteran.await_condition("EvictionBackoff", {"failure 4", "8m0s"});
  for (const auto& one : failing) expect_equal("evictions", one.it.evictions().size(), 1);
}

/// Its pods are within their bounds even after a kill, so only the kill itself makes one due.
void kill_container_that_ran_for(const Scenario& it, Duration ran) {
  const Workload web{.replicas = 2, .containers = {{steady_target, "/628694953"}}};
  autoscale_from(it, web, checkpoint_object("web", "first", 7, 100));
  it.await_target(steady_target);
  it.kill_after(*it.pods(web).front(), ran);
  it.await_target("587m/754433943");
}

void flags_narrow_what_is_done(Scenario& it) {
  const auto lease = kinds::lease.path({Name{"kube-system"}, Name{"vpa-admission-controller"}});
  if (it.admin().find(lease)) it.admin().remove(lease);
  const auto& plumb = start_afresh(it, {.flags = {{"leader-elect", "false"},
                                                  {"recommender-interval", "1m"},
                                                  {"largest-node", "off"},
                                                  {"evict-after-oom-threshold", "1h"}}});
  const auto young = it.neighbour("young");
  kill_container_that_ran_for(it, 2h);
  kill_container_that_ran_for(young, 30min);
  young.await_eviction();
  expect_equal("evictions of the old container", it.attempts("pods/eviction").size(), 0);

  const Workload giant{.name = "giant", .replicas = 1};
  auto checkpoint = checkpoint_object("giant", "first");
  checkpoint["status"]["memoryHistogram"]["bucketWeights"] = {{"130", 10000}};
  autoscale_from(it, giant, checkpoint);
  const auto vpa = it.await_recommendation("giant");
  expect(recommended(vpa, "target").memory > size_from("/100Gi").memory, "the target is capped");
  expect_equal("warnings at a healthy start", plumb.events("updates_paused").size(), 0);
}

}  // namespace

void add_restart_cases(Suite& suite) {
  suite.add("ADoubledBackOffAndThePauseOfAllOutlastTheirLeader", pauses_outlast_their_leader);
  suite.add("FlagsTurnOffTheNodeCapAndSpareAnOldOomVictim", flags_narrow_what_is_done);
}

}  // namespace plumb::e2e
