#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/inspection/inspection.hpp"
#include "tests/e2e/node/steps.hpp"
#include "tests/e2e/node_chart/real_release.hpp"

namespace plumb::e2e {
namespace {

constexpr std::int64_t limit_per_request = 4;

/// Its limit leaves room for each rise in usage, so no OOM kill prompts the resize.
const Workload growing{
    .replicas = 1, .containers = {{"50m/64Mi", "/256Mi"}}, .usage = "memory=50Mi"};

/// Has the process use that much, and waits until the cgroups allow what a request of it would.
void expect_resize_for(const Scenario& it, const Pod& pod, std::int64_t mebibytes) {
  const Amount least{limit_per_request * (mebibytes << 20)};
  const auto allows_it = [&](const Name& container) {
    const auto cgroup = it.cluster().nodes->cgroup(pod, container);
    return cgroup && cgroup->limits.memory >= least;
  };
  const auto& container = pod.containers.front().name;
  expect(!allows_it(container), "memory.max was {} or more already", least.value);
  it.set_usage(growing, fmt::format("memory={}Mi", mebibytes));
  wait_until(
      fmt::format("memory.max of the pod and its container is at least {}", least.value),
      [&] { return allows_it(container) && allows_it({}); }, node_patience);
}

/// The real kubectl forwards ports through the real kubelet.
void expect_trace_of_failover(const Scenario& it, const std::string& crashed) {
  const sandbox::Process trace{
      {.program = PLUMB_PROGRAM,
       .arguments = {"trace", "deployment/web", "-n", it.ns().str(), "--since=1h"},
       .environment = {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()},
                       {"PATH", sandbox::find_program("kubectl").parent_path()}},
       .output = it.cluster().scratch / "trace.txt"}};
  const auto status = trace.wait();
  const auto text = fmt::to_string(fmt::join(trace.output(), "\n"));
  fmt::print("{}\n", text);
  expect_equal("the status of plumb trace", status, 0);
  expect_words("the trace", text, {crashed + " last renewed it", "TargetChanged", "ResizedPod"});
}

void resizes_go_on_through_failovers(Scenario& it) {
  RealRelease plumb{it, R"("confidence-interval-memory": "1m",
                           "pod-recommendation-min-memory-mb": 16)"};
  plumb.await_available();

  const auto pod = launch_and_await(it, growing).front();
  it.autoscale(growing, sizing_memory("InPlaceOrRecreate"));
  expect_resize_for(it, *pod, 100);

  const auto first = plumb.await_leader();
  it.admin().remove(kinds::pod.path(plumb.pod_of(first)));
  plumb.await_leader(first);
  expect_resize_for(it, *pod, 200);
  plumb.await_available();

  const auto second = plumb.await_leader();
  plumb.crash(plumb.pod_of(second));
  plumb.await_leader(second);
  expect_resize_for(it, *pod, 400);
  plumb.await_available();
  it.expect_kept(growing, {pod});
  expect_trace_of_failover(it, second);

  // At the template's size the replacement would be OOM-killed as it starts.
  it.admin().remove(kinds::pod.path(pod->meta.key));
  const auto is_new = [&](const Pod& one) { return one.meta.uid != pod->meta.uid; };
  const auto replacement = it.await_pods(growing, "is new", is_new).front();
  const auto cgroup = it.cluster().nodes->cgroup(*replacement, pod->containers.front().name);
  expect(cgroup && cgroup->limits.memory >= Amount{limit_per_request * (400 << 20)} &&
             !replacement->containers.front().oom_kill,
         "the webhook did not size the replacement");
  plumb.release().expect_enough_rights();
}

}  // namespace

/// The chart with its image, as pods of the real node.
PLUMB_SUITE(node_chart_suite) {
  Suite suite{.name = "NodeChart",
              .versions = with_resizes,
              .is_long = true,
              .cluster = {.node_kind = sandbox::NodeKind::real, .images = {plumb_image()}}};
  suite.add("ResizesGoOnThroughFailovers", resizes_go_on_through_failovers);
  return suite;
}

}  // namespace plumb::e2e
