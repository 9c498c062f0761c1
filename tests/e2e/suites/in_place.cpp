#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

constexpr Duration deferral_limit = 8s;

struct ResizeRow {
  std::string name;
  Workload workload;
  Autoscaler autoscaler;
  /// For every container, one after the other.
  std::vector<std::string> targets;
};

void resizes_the_same_pods(Scenario& it, const ResizeRow& row) {
  const auto before = it.deploy(row.workload);
  it.autoscale(row.workload, row.autoscaler);
  for (const auto& target : row.targets) {
    std::vector<Advice> advice;
    for (const auto& container : before.front()->containers) {
      advice.push_back({target, container.name.str()});
    }
    it.advise(row.workload, advice);
    it.await_requests(row.workload, target);
  }
  it.expect_kept(row.workload, before);
}

std::vector<ResizeRow> resize_rows() {
  const Workload large{.containers = {{"500m/500Mi"}}};
  const Workload boosted{
      .containers = {{"200m/100Mi"}},
      .annotations = {{"vpaCpuStartupBoost/first",
                       R"({"requests":{"cpu":"100m","memory":"100Mi"},"limits":{}})"}}};
  const Autoscaler boosting{.mode = "Auto", .spec = R"("startupBoost":
      {"cpu": {"type": "Factor", "factor": 2, "durationSeconds": 1}})"};
  return {
      {"InPlaceOrRecreateGrowsPods", {}, {"InPlaceOrRecreate"}, {"200m/200Mi"}},
      {"InPlaceOrRecreateShrinksPods", large, {"InPlaceOrRecreate"}, {"200m/200Mi"}},
      {"InPlaceOrRecreateResizesEveryContainer",
       {.containers = {{}, {}}},
       {"InPlaceOrRecreate"},
       {"200m/200Mi"}},
      {"InPlaceGrowsPods", {}, {"InPlace"}, {"200m/200Mi"}},
      {"InPlaceShrinksPods", large, {"InPlace"}, {"200m/200Mi"}},
      {"InPlaceFollowsAMovingTarget", {}, {"InPlace"}, {"200m/200Mi", "300m/200Mi"}},
      {"AnExpiredBoostIsEndedInPlace", boosted, boosting, {"100m/100Mi"}},
  };
}

void deleted_pod_returns_at_the_new_size(Scenario& it) {
  const Workload web;
  const auto doomed = it.deploy(web).front();
  it.autoscale(web, {"InPlaceOrRecreate"}, {{"200m"}});
  it.await_requests(web, "200m/100Mi");
  it.admin().remove(kinds::pod.path(doomed->meta.key));
  const auto pods =
      it.await_pods(web, "is at 200m, and is not the deleted one", [&](const Pod& pod) {
        return pod.meta.uid != doomed->meta.uid && requests_of(pod) == size_from("200m/100Mi");
      });
  it.expect_kept(web, pods);
}

/// Advises a CPU target that the node answers with `state`.
Pods advise_beyond_the_node(const Scenario& it, const std::string& mode, const std::string& cpu,
                            kube::ResizeState state) {
  add_pool_node(it, "8Gi");
  const Workload web{.replicas = 2, .spec = in_own_pool(it)};
  auto before = it.deploy(web);
  it.autoscale(web, {mode}, {{.target = cpu, .lower_bound = "200m", .upper_bound = "200m"}});
  wait_until("the node puts off a resize",
             [&] { return it.ever_had_pod([&](const Pod& pod) { return pod.resize == state; }); });
  return before;
}

void infeasible_resize_falls_back_to_eviction(Scenario& it) {
  advise_beyond_the_node(it, "InPlaceOrRecreate", "999", kube::ResizeState::infeasible);
  it.await_eviction();
}

void in_place_never_evicts(Scenario& it) {
  const auto before = advise_beyond_the_node(it, "InPlace", "999", kube::ResizeState::infeasible);
  it.await_control_update();
  it.expect_kept({}, before);
  expect(it.attempts("pods/resize").size() <= before.size(), "an infeasible resize was repeated");
}

void deferred_resize_is_given_its_time(Scenario& it) {
  advise_beyond_the_node(it, "InPlaceOrRecreate", "16", kube::ResizeState::deferred);
  it.await_eviction();
  const auto waited = it.evictions().front().received - it.attempts("pods/resize").at(0).received;
  // A condition's time is cut to the second.
  expect(waited >= deferral_limit - 1s, "evicted only {} after the resize",
         kube::format_duration(waited));
}

void boost_without_a_way_down_is_announced(Scenario& it) {
  const Workload web{.annotations = {{"vpaCpuStartupBoost/first", "unreadable"}}};
  const auto before = it.deploy(web);
  it.autoscale(
      web, {.mode = "Off", .spec = R"("startupBoost": {"cpu": {"type": "Factor", "factor": 2}})"});
  await_vpa_event(it, "BoostNotEnded", "container first");
  it.expect_untouched(web, before);
}

}  // namespace

void add_in_place_cases(Suite& suite) {
  suite.replicas.back().flags["in-place-deferred-timeout"] = kube::format_duration(deferral_limit);
  suite.add_rows(resize_rows(), resizes_the_same_pods, with_resizes);
  suite.add("ABoostWithoutAWayDownIsAnnounced", boost_without_a_way_down_is_announced,
            with_resizes);
  suite.add("ADeletedPodReturnsAtTheResizedSize", deleted_pod_returns_at_the_new_size,
            with_resizes);
  suite.add("AnInfeasibleResizeFallsBackToEviction", infeasible_resize_falls_back_to_eviction,
            with_resizes);
  suite.add("InPlaceNeverEvictsNorRepeatsAnInfeasibleResize", in_place_never_evicts, with_resizes);
  suite.add("ADeferredResizeGetsItsTimeBeforeEviction", deferred_resize_is_given_its_time,
            with_resizes);
}

}  // namespace plumb::e2e
