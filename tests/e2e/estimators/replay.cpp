#include "tests/e2e/estimators/estimators.hpp"

namespace plumb::e2e {
namespace {

/// Ten hours, up to now, in which every container of two namespaces had the same steady usage.
/// In `other`, a Deployment has two pods. A rollout replaces them and halves their CPU request.
std::string ten_steady_hours() {
  const auto end = std::chrono::floor<std::chrono::seconds>(sandbox::now()).time_since_epoch();
  struct PastPod {
    std::string_view ns, name, replica_set;
    int first_point, last_point;
    double cores;
  };
  constexpr auto pods = std::to_array<PastPod>({{"shop", "web-0", "", 0, 1800, 1},
                                                {"other", "api-1-a", "api-1", 0, 900, 2},
                                                {"other", "api-1-b", "api-1", 0, 930, 2},
                                                {"other", "api-2-a", "api-2", 900, 1800, 1},
                                                {"other", "api-2-b", "api-2", 930, 1800, 1}});
  std::string text;
  const auto add = [&](const PastPod& pod, std::string_view metric, const std::string& labels,
                       double first, double step = 0) {
    for (int point = pod.first_point; point <= pod.last_point; ++point) {
      text += fmt::format("{}{{namespace=\"{}\",{}}} {} {}\n", metric, pod.ns, labels,
                          first + step * point, (end - (1800 - point) * 20s).count());
    }
  };
  for (const auto& pod : pods) {
    const auto usage =
        fmt::format(R"(job="kubernetes-cadvisor",pod_name="{}",name="app")", pod.name);
    add(pod, "container_cpu_usage_seconds_total", usage, 1000, 10);
    add(pod, "container_memory_working_set_bytes", usage, 524288000);
    for (const auto& [resource, amount] : {std::pair{"cpu", pod.cores}, {"memory", 1048576000}}) {
      add(pod, "kube_pod_container_resource_requests",
          fmt::format(R"(pod="{}",container="app",resource="{}")", pod.name, resource), amount);
    }
    const bool is_replica = !pod.replica_set.empty();
    add(pod, "kube_pod_owner",
        fmt::format(R"(pod="{}",owner_kind="{}",owner_name="{}")", pod.name,
                    is_replica ? "ReplicaSet" : "StatefulSet",
                    is_replica ? pod.replica_set : "web"),
        1);
    if (!pod.name.ends_with("-a")) continue;
    add(pod, "kube_replicaset_owner",
        fmt::format(R"(replicaset="{}",owner_kind="Deployment",owner_name="api")", pod.replica_set),
        1);
  }
  return text + "# EOF\n";
}

void replay_reads_prometheus(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch, ten_steady_hours()};
  const auto address = prometheus.url();

  const auto& scratch = it.cluster().scratch;
  int runs = 0;
  const auto replay = [&](std::vector<std::string> words, int status) {
    words.insert(words.begin(), {"replay", "--prometheus-address=" + address, "--history-length=8h",
                                 "--history-resolution=1m", "--warm-up=1h"});
    const sandbox::Process plumb{{.program = PLUMB_PROGRAM,
                                  .arguments = std::move(words),
                                  .output = scratch / fmt::format("replay-{}.log", ++runs)}};
    const int actual = plumb.wait();
    expect(actual == status, "replay ended with {}: {}", actual, plumb.last_words());
    return fmt::to_string(fmt::join(plumb.output(), "\n"));
  };
  // Lines of standard error come before the JSON.
  const auto scores = [&](std::vector<std::string> words) {
    words.emplace_back("-ojson");
    const auto output = replay(std::move(words), 0);
    return Document::parse(output.substr(output.find('{')));
  };
  const auto expect_in = [](const std::string& output, std::string_view words) {
    expect(output.find(words) != std::string::npos, "{} is not in {}", words, output);
  };

  // Eight hours are two slices, which must neither overlap nor leave a gap.
  const auto by_pod = scores({});
  expect_equal("workloads", by_pod["histogram"]["workloads"], 5);
  const auto shop = scores({"-n", "shop"});
  expect_equal("scored samples", shop["histogram"]["scoredSamples"], 7 * 60 + 1);
  expect_equal("samples with requests", shop["actual"]["scoredSamples"], 7 * 60 + 1);
  expect_equal("actual CPU reserved", shop["actual"]["fleetCpuReserved"], 2);
  expect_equal("actual memory reserved", shop["actual"]["fleetMemoryReserved"], 2);

  const auto by_workload = scores({"--by=workload"});
  expect_equal("grouped workloads", by_workload["histogram"]["workloads"], 2);
  const double weeks = 2 * (7 * 60 + 1) / (7 * 24 * 60.0);
  expect_equal("thousandths of actual resizes",
               std::lround(by_workload["actual"]["resizesPerWeek"].get<double>() * weeks * 1000),
               1000);
  const auto lowered =
      replay({"-ocsv", "--by=workload", "--estimator=histogram", "--decrease-rules",
              "--min-history=6h", "--in-recommendation-bounds-eviction-lifetime-threshold=1h"},
             0);
  expect_in(lowered, "\nother/Deployment/api/app,");
  expect_in(lowered, ",1,2.000,1048576000,1.000,1048576000,api-2-b");
  expect_in(lowered, ",1,0.587,628694953,1.000,1048576000,api-2-b");

  const auto rows = replay({"-ocsv", "-n", "shop", "--estimator=histogram"}, 0);
  expect_in(rows, "\nshop/web-0/app,");
  expect_in(rows, ",0.500,524288000,1,0.587,628694953");
  expect(rows.find("other/") == std::string::npos, "another namespace was read");
  expect_in(replay({"-ocsv", "--cpu-query=vector(2)", "--memory-query=vector(1e9)"}, 0),
            ",2.000,1000000000,1,");
  expect_in(
      replay({R"(--cpu-query=container_cpu_usage_seconds_total{pod_name=~"web-0|api-1-a"} * 0)",
              R"(--memory-query=container_memory_working_set_bytes{pod_name="api-1-a"})"},
             0),
      "left out 481 samples without both CPU and memory");
  expect_in(replay({"--container-pod-name-label=pod"}, 1), "has no series");
  expect_in(replay({"--cpu-query=sum("}, 1), "parse error");
}

}  // namespace

void add_replay_cases(Suite& suite) {
  suite.add("ReplayReadsHistoryFromPrometheus", replay_reads_prometheus);
}

}  // namespace plumb::e2e
