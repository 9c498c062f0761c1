#include "kube/api/webhook_configuration.hpp"
#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

// Pods whose replacement no node would take, or no webhook would size.
namespace plumb::e2e {
namespace {

std::string node_path_of(const Pod& pod) { return kinds::node.path({.name = pod.node}, ""); }

void set_cordon(const Scenario& it, const std::string& node, bool is_cordoned) {
  it.admin().patch(node, {{"spec", {{"unschedulable", is_cordoned}}}});
}

void daemon_on_a_tainted_node_is_kept(Scenario& it) {
  const Workload agents{.kind = &kinds::daemon_set, .replicas = 4};
  const auto pods = deploy_with(it, agents, "");
  const auto tainted = node_path_of(*pods[0]);
  const Document before{{"spec", {{"taints", it.admin().get(tainted)["spec"]["taints"]}}}};
  auto after = before;
  after["spec"]["taints"].push_back({{"key", "repair"}, {"effect", "NoSchedule"}});
  it.admin().patch(tainted, after);
  // A DaemonSet's pods tolerate this.
  set_cordon(it, node_path_of(*pods[1]), true);
  it.await_webhook_cache();
  advise_growth(it, agents);
  expect_held(it, {"NodeUnschedulable"}, 3);
  it.await_pods(agents, "has the new size, unless its node is tainted", [&](const Pod& pod) {
    return pod.meta.uid == pods[0]->meta.uid || requests_of(pod) == size_from(advised_size);
  });

  it.admin().patch(tainted, before);
  it.await_requests(agents, advised_size);
}

/// `await_held` returns once Plumb has said why it evicts nothing.
void cordons_hold_evictions(const Scenario& it, const std::function<void()>& await_held) {
  const std::array nodes{add_pool_node(it, "8Gi"), add_pool_node(it, "8Gi")};
  const Workload web{.replicas = 4, .spec = in_own_pool(it)};
  it.deploy(web);
  for (const auto& node : nodes) set_cordon(it, node, true);
  it.await_webhook_cache();
  advise_growth(it, web);
  await_held();

  set_cordon(it, nodes[0], false);
  it.await_requests(web, advised_size);
}

void cordons_hold_plumb_run(Scenario& it) {
  cordons_hold_evictions(it, [&] { expect_held(it, {"NodeUnschedulable"}); });
}

void cordons_hold_a_lone_updater(Scenario& it) {
  it.stage().replicas.clear();
  start_afresh(it, {Command::admission_controller});
  it.start({Command::updater});
  cordons_hold_evictions(it, [&] { expect_held_by_event(it, "NodeUnschedulable"); });
}

void label_template(const Scenario& it, const Document& skips_webhook) {
  Document change;
  change["spec"]["template"]["metadata"]["labels"][kube::skip_webhook_label] = skips_webhook;
  it.admin().patch(it.path(kinds::deployment), change);
}

void pods_that_skip_the_webhook_are_kept(Scenario& it) {
  const Workload web{.replicas = 2};
  const std::array<Scenario, 3> skipping{it.neighbour("skips"), it.neighbour("skips"),
                                         it.neighbour("skips")};
  for (const auto& one : skipping) {
    one.create(kinds::deployment, workload_object({.replicas = 0}));
    label_template(one, "true");
    one.admin().patch(one.path(kinds::deployment), {{"spec", {{"replicas", web.replicas}}}});
    one.await_pods(web, "skips the webhook", [](const Pod& pod) {
      return pod.labels.find(kube::skip_webhook_label).has_value();
    });
  }
  for (const auto& one : skipping) advise_growth(one, web);
  for (const auto& one : skipping) expect_held(one, {"WebhookSkipped"});

  it.deploy(web);
  advise_growth(it, web);
  it.await_requests(web, advised_size);
  label_template(skipping[0], nullptr);
  skipping[0].await_requests(web, advised_size);
}

}  // namespace

void add_replacement_cases(Suite& suite) {
  suite.add("ADaemonOnATaintedNodeIsKept", daemon_on_a_tainted_node_is_kept);
  suite.add("NothingIsEvictedWhileEveryNodeIsCordoned", cordons_hold_plumb_run);
  // If it fails, it pauses the evictions of every other case.
  suite.add_alone("PodsThatSkipTheWebhookAreKept", pods_that_skip_the_webhook_are_kept);
  // It ends the suite's own replica.
  suite.add_alone("ALoneUpdaterEvictsNothingWhileEveryNodeIsCordoned", cordons_hold_a_lone_updater);
}

}  // namespace plumb::e2e
