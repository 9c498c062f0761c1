#include "tests/e2e/node/node.hpp"

#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

/// Leaves the node's room to the cases that follow.
void remove_workloads(const Scenario& it) {
  for (const auto* kind : {&kinds::vpa, &kinds::deployment, &kinds::replica_set, &kinds::job}) {
    it.admin().remove(kind->path(it.ns()));
  }
  wait_until(
      "the pods have gone",
      [&] {
        const auto pods = it.cluster().pods.in(it.ns());
        if (!std::ranges::all_of(pods, [](const PodPtr& pod) { return pod->meta.deleting; })) {
          it.admin().remove(kinds::pod.path(it.ns()));
        }
        return pods.empty();
      },
      node_patience);
}

Suite suite_on(sandbox::NodeKind kind, std::string name) {
  auto flags = small_pod_flags;
  flags.insert(every_gate.begin(), every_gate.end());
  flags.insert({{"eviction-rate-limit", "0"}, {"confidence-interval-cpu", "1m"}});
  Suite suite{.name = std::move(name),
              .cluster = {.node_kind = kind, .nodes = {.evicts_under_pressure = true}},
              .replicas = {{Command::run, flags}},
              .clean_up = remove_workloads};
  // More pods than that leave its one emulated CPU no time to start another.
  if (kind == sandbox::NodeKind::real) suite.most_at_once = 3;
  return suite;
}

void add_node_cases(Suite& core, Suite& rest) {
  for (const auto add :
       {add_oom_kill_cases, add_kubelet_cases, add_resize_cases, add_kill_count_cases,
        add_trial_cases, add_pod_level_cases, add_full_node_cases}) {
    add(core, rest);
  }
}

}  // namespace

/// Every case of the two suites below, and those that the real node is not set up for.
PLUMB_SUITE(simulated_node_suite) {
  auto suite = suite_on(sandbox::NodeKind::simulated, "SimulatedNode");
  add_node_cases(suite, suite);
  add_simulated_only_cases(suite);
  return suite;
}

PLUMB_SUITE(real_node_core_suite) {
  auto core = suite_on(sandbox::NodeKind::real, "RealNodeCore");
  Suite rest;
  add_node_cases(core, rest);
  return core;
}

PLUMB_SUITE(real_node_rest_suite) {
  Suite core;
  auto rest = suite_on(sandbox::NodeKind::real, "RealNodeRest");
  rest.is_long = true;
  add_node_cases(core, rest);
  add_heap_cases(rest);
  return rest;
}

}  // namespace plumb::e2e
