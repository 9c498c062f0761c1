#include <algorithm>
#include <set>

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

constexpr auto idle_usage = "cpu=10m,memory=50Mi";

/// Whether each resource that `low` or `high` has is on the right side of it.
bool is_within(const kube::ResourceList& value, std::string_view low, std::string_view high) {
  return std::ranges::all_of(all_resources, [&](Resource resource) {
    const auto most = size_from(high)[resource];
    return value[resource] >= size_from(low)[resource] && (!most || value[resource] <= most);
  });
}

void await_range(const Scenario& it, const Workload& workload, std::string_view low,
                 std::string_view high) {
  it.await_pods(workload, fmt::format("requests from '{}' to '{}'", low, high),
                [&](const Pod& pod) { return is_within(requests_of(pod), low, high); });
}

struct Load {
  std::string usage;
  /// The range that requests must then reach.
  std::string low;
  std::string high;
};

struct LoadRow {
  std::string name;
  Autoscaler autoscaler;
  Load load;
  Versions versions;
};

void requests_follow_the_load(Scenario& it, const LoadRow& row) {
  const Workload web{.containers = {{"400m/800Mi"}}, .usage = idle_usage};
  const auto before = it.deploy(web);
  it.autoscale(web, row.autoscaler);
  await_range(it, web, "", "120m/300Mi");
  it.set_usage(web, row.load.usage);
  await_range(it, web, row.load.low, row.load.high);
  if (row.autoscaler.mode == "InPlaceOrRecreate") it.expect_kept(web, before);
}

std::vector<LoadRow> load_rows() {
  const Load cpu{"cpu=600m,memory=50Mi", "500m", "1300m"};
  const Load memory{"cpu=10m,memory=1Gi", "/900Mi", "/4000Mi"};
  return {{"CpuFollowsTheLoadByEviction", {"Recreate"}, cpu},
          {"MemoryFollowsTheLoadByEviction", {"Recreate"}, memory},
          {"CpuFollowsTheLoadInPlace", {"InPlaceOrRecreate"}, cpu, with_resizes},
          {"MemoryFollowsTheLoadInPlace", {"InPlaceOrRecreate"}, memory, with_resizes},
          {"TheDefaultRecommenderCanBeNamed", {.recommender = "default"}, cpu}};
}

void nothing_happens_beside_a_control(const Scenario& it, const Workload& web,
                                      const Autoscaler& autoscaler) {
  const auto before = it.deploy(web);
  it.autoscale(web, autoscaler);
  it.await_control_loop();
  expect_equal("the recommendation",
               field(it.vpa(), "/status/recommendation/containerRecommendations"), {});
  it.expect_untouched(web, before);
}

std::string twentyfold_boost(int seconds) {
  return fmt::format(
      R"("startupBoost": {{"cpu": {{"type": "Factor", "factor": 20, "durationSeconds": {}}}}})",
      seconds);
}

struct BoostRow {
  std::string name;
  std::vector<Sizes> containers;
  Autoscaler autoscaler;
  /// Each container's CPU, at each stage that the pod must pass through. Empty means unboosted.
  std::vector<std::vector<std::string>> stages;
};

bool is_at_stage(const Pod& pod, const std::vector<std::string>& stage) {
  for (std::size_t index = 0; index < stage.size(); ++index) {
    const auto& cpu = stage[index];
    if (!is_within(requests_of(pod, index), cpu, cpu.empty() ? "120m" : cpu)) return false;
  }
  return true;
}

void boost_comes_and_goes(Scenario& it, const BoostRow& row) {
  const Workload web{.replicas = 1, .containers = row.containers, .usage = idle_usage};
  it.autoscale(web, row.autoscaler);
  it.await_webhook_cache();
  const auto before = it.deploy(web);
  it.await_pods(web, "has lost its boost",
                [&](const Pod& pod) { return is_at_stage(pod, row.stages.back()); });
  it.expect_kept(web, before);
  for (const auto& stage : row.stages) {
    expect(it.ever_had_pod([&](const Pod& pod) { return is_at_stage(pod, stage); }),
           "the containers never had the CPU '{}'", fmt::join(stage, "' and '"));
  }
}

std::vector<BoostRow> boost_life_rows() {
  const auto both = fmt::format(R"("resourcePolicy": {{"containerPolicies": [
      {{"containerName": "first", {}}}, {{"containerName": "second", {}}}]}})",
                                twentyfold_boost(3), twentyfold_boost(15));
  return {
      {"APodIsBoostedForAWhile", {{"10m/50Mi"}}, {.spec = twentyfold_boost(3)}, {{"200m"}, {""}}},
      {"OneContainerCanBeBoostedAlone",
       {{"10m/50Mi"}, {"10m/50Mi"}},
       {.policy = R"("containerName": "first", )" + twentyfold_boost(3)},
       {{"200m", "10m"}, {"", ""}}},
      {"EachBoostEndsInItsOwnTime",
       {{"10m/50Mi"}, {"20m/50Mi"}},
       {.spec = both},
       {{"200m", "400m"}, {"", "400m"}, {"", ""}}}};
}

void ooms_raise_memory_until_they_stop(Scenario& it) {
  const Workload web{.containers = {{"100m/1Gi", "/1Gi"}}, .usage = "cpu=10m,memory=1500Mi"};
  it.deploy(web);
  it.autoscale(web, {});
  await_range(it, web, "/1500Mi", "");
}

/// Seconds of history count as much as days do by default.
std::vector<ReplicaOptions> hasty_roles() {
  auto recommending = every_gate;
  recommending.merge(sandbox::Flags{{"confidence-interval-cpu", "10s"},
                                    {"confidence-interval-memory", "10s"},
                                    {"cpu-histogram-decay-half-life", "10s"},
                                    {"memory-histogram-decay-half-life", "10s"},
                                    {"memory-aggregation-interval", "5s"},
                                    {"memory-aggregation-interval-count", "1000"}});
  return {{Command::recommender, recommending},
          {Command::updater, every_gate},
          {Command::admission_controller, every_gate}};
}

/// The rights that `plumb-safeguards` grants, and that a single role does without.
bool is_optional_right(const AuditEntry& entry) {
  static const std::set<std::string> optional{
      "list namespaces", "list resourcequotas", "list horizontalpodautoscalers",
      "create verticalpodautoscalers", "patch verticalpodautoscalers/status"};
  return optional.contains(entry.verb + " " + entry.resource) ||
         (entry.is_usage_read() && entry.verb == "get");
}

void nothing_was_forbidden(Scenario& it) {
  const auto refused = it.cluster().control_plane.audit().entries(
      [](const AuditEntry& entry) { return entry.status == 403 && !is_optional_right(entry); });
  if (refused.empty()) return;
  throw Failure("Plumb may not {} {}", refused.front().verb, refused.front().resource);
}

void whole_loop_needs_no_more_rights(Scenario& it) {
  for (const auto* mode : {"Recreate", "InPlaceOrRecreate"}) {
    const auto place = it.neighbour("mode");
    const Workload web{.usage = steady_usage};
    place.deploy(web);
    place.autoscale(web, {mode});
    place.await_requests(web, steady_target);
    wait_until("there is a checkpoint", [&] {
      return it.admin().find(place.path(kinds::checkpoint, "web-first")).has_value();
    });
  }
  for (const auto* lease : {"vpa-recommender-lease", "vpa-updater", "vpa-admission-controller"}) {
    expect(!lease_holder(it.cluster(), lease).empty(), "nobody holds the Lease {}", lease);
  }
  nothing_was_forbidden(it);
}

/// The three roles, electing their leaders on default timing.
Suite suite_of_three_roles(std::string name) {
  Suite suite{.name = std::move(name), .replicas = hasty_roles()};
  for (auto& replica : suite.replicas) {
    if (replica.command == Command::admission_controller) continue;
    replica.flags.merge(sandbox::Flags{{"leader-elect", "true"},
                                       {"leader-elect-lease-duration", "15s"},
                                       {"leader-elect-renew-deadline", "10s"},
                                       {"leader-elect-retry-period", "2s"}});
  }
  suite.add("TheWholeLoopRunsWithinItsRights", whole_loop_needs_no_more_rights);
  return suite;
}

}  // namespace

/// The three single roles together, from usage to resized pods.
PLUMB_SUITE(loop_suite) {
  auto suite = suite_of_three_roles("Loop");
  suite.add_rows(load_rows(), requests_follow_the_load);
  suite.add("AnUnknownRecommenderChangesNothing", [](Scenario& it) {
    nothing_happens_beside_a_control(it, {.usage = steady_usage}, {.recommender = "unknown"});
  });
  suite.add("WithoutUsageNothingIsRecommendedOrEvicted",
            [](Scenario& it) { nothing_happens_beside_a_control(it, {}, {}); });
  suite.add_rows(boost_life_rows(), boost_comes_and_goes, with_resizes);
  suite.add("OomsRaiseMemoryUntilTheyStop", ooms_raise_memory_until_they_stop);
  return suite;
}

#ifdef PLUMB_UPSTREAM_MANIFESTS
/// The three single roles on upstream's own CRDs and RBAC.
PLUMB_SUITE(upstream_suite) {
  auto suite = suite_of_three_roles("Upstream");
  suite.cluster.manifests = {PLUMB_UPSTREAM_MANIFESTS};
  add_schema_cases(suite);
  return suite;
}
#endif

}  // namespace plumb::e2e
