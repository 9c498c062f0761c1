#include "tests/bench/report.hpp"

#include <fstream>

#include "tests/sandbox/prometheus/past.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::bench {
namespace {

void write_past_of(const Fleet& fleet, const sandbox::Prometheus& prometheus) {
  const auto& shape = fleet.shape();
  const auto first_pod = Document::parse(fleet.object(kinds::pod, 0, Encoding::served));
  std::vector<sandbox::WorkloadPast> pasts;
  for (std::int64_t index = 0; index < shape.pods(); ++index) {
    const auto workload = index / shape.pods_per_vpa;
    if (workload == std::ssize(pasts)) {
      auto& past =
          pasts.emplace_back(sandbox::WorkloadPast{.key = fleet.key(kinds::deployment, workload)});
      const auto scale = static_cast<double>(1 + workload % 10);
      for (const auto& container : first_pod["spec"]["containers"])
        past.containers[container["name"]] = sandbox::daily_wave(0.05 * scale, 60 * scale);
    }
    pasts.back().pods.push_back(fleet.key(kinds::pod, index).name);
  }
  sandbox::write_past(prometheus, pasts, {.interval = 2min});
}

/// How long Prometheus has taken over the requests that the report sends.
double seconds_answering(const sandbox::Prometheus& prometheus) {
  double seconds = 0;
  for (const auto* const handler : {"query", "query_range", "series", "labels"}) {
    seconds +=
        sandbox::read_metric(prometheus.client(), "prometheus_http_request_duration_seconds_sum",
                             fmt::format(R"(handler="/api/v1/{}")", handler));
  }
  return seconds;
}

/// Zero once the process has ended.
std::int64_t peak_kibibytes_of(const sandbox::Process& process) {
  std::ifstream status{fmt::format("/proc/{}/status", process.id())};
  std::int64_t peak = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> peak;
  }
  return peak;
}

}  // namespace

void measure_report(const sandbox::Scratch& scratch, const Fleet& fleet, Cluster& cluster,
                    const Path& plumb) {
  const sandbox::Prometheus prometheus{scratch};
  write_past_of(fleet, prometheus);
  fmt::print("{} workloads and {} pods, with 8 days and a rollout every 2 days\n\n",
             fleet.shape().workloads(), fleet.shape().pods());
  fmt::print("| Output | Report | Prometheus | Ratio | Peak memory |\n|---|--:|--:|--:|--:|\n");
  for (const std::string format : {"text", "json", "html"}) {
    const auto answered_before = seconds_answering(prometheus);
    const auto began = sandbox::now();
    const sandbox::Process report{
        {plumb,
         {"report", "-A", "--prometheus-address=" + prometheus.url(), "-o", format},
         {{"KUBECONFIG", cluster.admin_kubeconfig()}},
         scratch / ("report." + format)}};
    std::int64_t peak = 0;
    for (; !report.exit_status(); std::this_thread::sleep_for(10ms)) {
      sandbox::throw_if_interrupted();
      peak = std::max(peak, peak_kibibytes_of(report));
    }
    const auto took = to_seconds(sandbox::now() - began);
    if (report.wait() != 0) throw sandbox::Failure("the report failed: {}", report.last_words());
    const auto answered = seconds_answering(prometheus) - answered_before;
    fmt::print("| {} | {:.1f} s | {:.1f} s | {:.2f} | {} MiB |\n", format, took, answered,
               took / answered, peak / 1024);
  }
}

}  // namespace plumb::bench
