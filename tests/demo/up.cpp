#include "tests/demo/commands.hpp"
#include "tests/demo/narrator.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::demo {
namespace {

constexpr std::string_view instructions = R"(
In another terminal:

  export KUBECONFIG={kubeconfig}
  export PATH={programs}:$PATH
  kubectl get vpa,pods
  kubectl top pods

No container really runs. A pod uses what its annotation says, or that of its template:

  kubectl annotate pods -l app=hamster --overwrite {usage}=cpu=2,memory=1Gi

{usage}.NAME is for the container NAME alone, and {ready_after}=10s
makes a pod slow to start. A container that uses more memory than its limit is OOM-killed.

Plumb's logs are {first_log} and {second_log}.
Ctrl-C stops everything.
)";

}  // namespace

void keep_cluster_up() {
  const Narrator narrator;
  narrator.say("Starting etcd, kube-apiserver and kube-controller-manager on loopback");
  sandbox::Sandbox cluster;

  narrator.say("Starting two replicas of `plumb run`");
  // A person will not wait days for history to build up.
  const sandbox::ReplicaOptions options{.flags = {{"confidence-interval-cpu", "1m"},
                                                  {"confidence-interval-memory", "1m"},
                                                  {"cpu-histogram-decay-half-life", "1m"},
                                                  {"memory-histogram-decay-half-life", "1m"},
                                                  {"memory-aggregation-interval", "30s"},
                                                  {"memory-aggregation-interval-count", "1000"},
                                                  {"feature-gates", "AllAlpha=true"}}};
  const sandbox::Replica first{cluster, options};
  const sandbox::Replica second{cluster, options};
  await_webhook(cluster, first);
  cluster.control_plane.apply({sandbox::source_path("deploy/examples/hamster.yaml"),
                               sandbox::source_path("deploy/examples/hamster-vpa.yaml")});

  narrator.say("Ready, with every feature gate on and history that fades in minutes");
  fmt::print(instructions,
             fmt::arg("kubeconfig", cluster.control_plane.admin_kubeconfig().string()),
             fmt::arg("programs", sandbox::find_program("kubectl").parent_path().string()),
             fmt::arg("usage", sandbox::usage_annotation),
             fmt::arg("ready_after", sandbox::ready_after_annotation),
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
