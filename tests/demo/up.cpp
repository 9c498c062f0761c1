#include "tests/demo/commands.hpp"
#include "tests/demo/example_fleet.hpp"
#include "tests/demo/narrator.hpp"
#include "tests/sandbox/real/guest_root.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::demo {
namespace {

constexpr std::string_view instructions = R"(
In another terminal:

  export KUBECONFIG={kubeconfig}
  export PATH={programs}:{plugin}:$PATH
  export PLUMB_TRACE_ADDRESS={debug_addresses}
  kubectl get vpa,pods
  kubectl top pods
{examples}
To write a VPA of your own, follow docs/getting-started/first-vpa.md.

{node}

Plumb's logs are {first_log} and {second_log}.
Ctrl-C stops everything.
)";

constexpr std::string_view about_vpa = R"(  kubectl plumb explain {0}
  kubectl plumb trace {0} --since=10m
)";

constexpr std::string_view about_report = R"(
The workloads in the namespaces shop, data and tools have no VPAs, and a week of history:

  export PROMETHEUS={}
  plumb report -A --prometheus-address=$PROMETHEUS --by=label:team
  plumb report -A --prometheus-address=$PROMETHEUS --by=label:team -o html > savings.html
)";

constexpr std::string_view about_simulated_node =
    R"(No container really runs. A pod uses what its annotation says, or that of its template:

  kubectl annotate pods -l app=hamster --overwrite sandbox.plumb.vpa/usage=cpu=2,memory=1Gi

sandbox.plumb.vpa/usage.NAME is for the container NAME alone, and sandbox.plumb.vpa/ready-after=10s
makes a pod slow to start. A container that uses more memory than its limit is OOM-killed.
To try an HPA, write demand=3 in place of cpu=2. The Ready pods of one app then share 3 cores.)";

constexpr std::string_view about_real_node =
    R"(The pods really run, on a node with one CPU and 2.5 GiB. It can pull no image, and has two:
load:1 and busybox:1. The pods of deploy/examples/real-node.yaml use what their annotation says:

  kubectl annotate pods -l app=large --overwrite sandbox.plumb.vpa/usage=memory=400Mi
  kubectl run shell --image=busybox:1 --rm -it)";

/// A person will not wait days for history to build up.
sandbox::Flags quick_learning() {
  return {{"confidence-interval-cpu", "1m"},
          {"confidence-interval-memory", "1m"},
          {"cpu-histogram-decay-half-life", "1m"},
          {"memory-histogram-decay-half-life", "1m"},
          {"memory-aggregation-interval", "30s"},
          {"memory-aggregation-interval-count", "1000"},
          {"min-history", "1m"}};
}

sandbox::Flags seeding_from(const sandbox::Prometheus& prometheus) {
  return {{"seed-from-prometheus", "true"}, {"prometheus-address", prometheus.url()}};
}

}  // namespace

void keep_cluster_up(sandbox::NodeKind node_kind, bool has_prometheus) {
  const Narrator narrator;
  const bool is_real = node_kind == sandbox::NodeKind::real;
  narrator.say("Starting a control plane on loopback{}", is_real ? ", and a node in QEMU" : "");
  sandbox::Sandbox cluster{{.node_kind = node_kind,
                            .nodes = {.count = has_prometheus ? nodes_for_example_fleet : 1},
                            .images = {sandbox::busybox_image()},
                            .hpa_controller = sandbox::HpaController::on}};

  std::optional<sandbox::Prometheus> prometheus;
  if (has_prometheus) {
    narrator.say("Starting Prometheus, with a week of history for three teams' workloads");
    deploy_example_fleet(cluster, prometheus.emplace(cluster.scratch));
  }

  narrator.say("Starting two replicas of `plumb run`");
  auto flags = prometheus ? seeding_from(*prometheus) : quick_learning();
  flags.insert({{"trial-duration", "1m"}, {"feature-gates", "AllAlpha=true"}});
  const sandbox::ReplicaOptions options{.flags = std::move(flags), .waits_to_decrease = true};
  const sandbox::Replica first{cluster, options};
  const sandbox::Replica second{cluster, options};
  await_webhook(cluster, first);
  const std::string example = is_real ? "deploy/examples/real-node" : "deploy/examples/hamster";
  cluster.control_plane.apply({sandbox::source_path(example + ".yaml")});
  if (!prometheus) cluster.control_plane.apply({sandbox::source_path(example + "-vpa.yaml")});

  narrator.say("Ready, with every feature gate on and history that {}",
               prometheus ? "comes from Prometheus" : "fades in minutes");
  fmt::print(
      instructions, fmt::arg("kubeconfig", cluster.control_plane.admin_kubeconfig().string()),
      fmt::arg("programs", sandbox::find_program("kubectl").parent_path().string()),
      fmt::arg("plugin", options.program.parent_path().string()),
      fmt::arg("debug_addresses", first.debug_address() + ',' + second.debug_address()),
      fmt::arg("examples", prometheus ? fmt::format(about_report, prometheus->url())
                                      : fmt::format(about_vpa, is_real ? "large" : "hamster")),
      fmt::arg("node", is_real ? about_real_node : about_simulated_node),
      fmt::arg("first_log", first.log_file().string()),
      fmt::arg("second_log", second.log_file().string()));
  std::fflush(stdout);

  // Killing one replica is a fair experiment.
  sandbox::wait_until(
      "both replicas have exited",
      [&] { return first.process().exit_status() && second.process().exit_status(); },
      Duration::max());
  second.process().expect_running();
}

}  // namespace plumb::demo
