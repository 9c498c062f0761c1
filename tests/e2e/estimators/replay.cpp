#include "tests/e2e/estimators/estimators.hpp"

namespace plumb::e2e {
namespace {

/// Ten hours, up to now, in which one container of each of two namespaces had the steady usage.
std::string ten_steady_hours() {
  const auto end = std::chrono::floor<std::chrono::seconds>(sandbox::now()).time_since_epoch();
  std::string text;
  for (const auto& [metric, first, step] :
       {std::tuple{"container_cpu_usage_seconds_total", 1000, 10},
        {"container_memory_working_set_bytes", 524288000, 0}}) {
    for (const auto* const ns : {"shop", "other"}) {
      for (int point = 0; point <= 1800; ++point) {
        text += fmt::format(
            R"({}{{job="kubernetes-cadvisor",namespace="{}",pod_name="web-0",name="app"}} {} {})"
            "\n",
            metric, ns, first + step * point, (end - (1800 - point) * 20s).count());
      }
    }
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
  const auto expect_in = [](const std::string& output, std::string_view words) {
    expect(output.find(words) != std::string::npos, "{} is not in {}", words, output);
  };

  // Eight hours are two slices, which must neither overlap nor leave a gap.
  const auto scores = Document::parse(replay({"-ojson"}, 0))["histogram"];
  expect_equal("workloads", scores["workloads"], 2);
  expect_equal("scored samples", scores["scoredSamples"], 2 * (7 * 60 + 1));
  const auto rows = replay({"-ocsv", "-n", "shop", "--estimator=histogram"}, 0);
  expect_in(rows, "\nshop/web-0/app,");
  expect_in(rows, ",0.500,524288000,1,0.587,628694953");
  expect(rows.find("other/") == std::string::npos, "another namespace was read");
  expect_in(replay({"-ocsv", "--cpu-query=vector(2)", "--memory-query=vector(1e9)"}, 0),
            ",2.000,1000000000,1,");
  expect_in(replay({"--cpu-query=container_cpu_usage_seconds_total * 0",
                    R"(--memory-query=container_memory_working_set_bytes{namespace="shop"})"},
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
