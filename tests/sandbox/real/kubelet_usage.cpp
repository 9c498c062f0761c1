#include "tests/sandbox/real/kubelet_usage.hpp"

#include <cmath>
#include <condition_variable>

#include "kube/base/scanner.hpp"

namespace plumb::sandbox {
namespace {

using Sample = KubeletUsage::Sample;

constexpr Duration scrape_interval = 2s;

Name label_in(std::string_view series, std::string_view label) {
  for (const auto pair : kube::split(series.substr(series.find('{') + 1), ",")) {
    const auto parts = kube::split(pair, "\"");
    if (parts.at(0) == fmt::format("{}=", label)) return Name{parts.at(1)};
  }
  return {};
}

/// Reads lines such as `container_NAME{container="a",namespace="b",pod="c"} VALUE MILLISECONDS`.
KubeletUsage::ByContainer<Sample> parse_samples(std::string_view page) {
  KubeletUsage::ByContainer<Sample> samples;
  for (const auto line : kube::split(page, "\n")) {
    if (!line.starts_with("container_") || line.find('{') == std::string_view::npos) continue;
    const auto words = kube::split(line, " ");
    const auto series = words.at(0);
    const auto value = std::stod(std::string{words.at(1)});
    const kube::ObjectKey pod{label_in(series, "namespace"), label_in(series, "pod")};
    auto& sample = samples[pod][label_in(series, "container")];
    if (series.starts_with("container_start_time_seconds{")) sample.started = value;
    if (series.starts_with("container_memory_working_set_bytes{")) sample.working_set_bytes = value;
    if (series.starts_with("container_cpu_usage_seconds_total{")) {
      sample.cpu_seconds = value;
      sample.at = Time{std::chrono::milliseconds{std::stoll(std::string{words.at(2)})}};
    }
  }
  return samples;
}

bool is_same_run(const Sample& earlier, const Sample& later) {
  return earlier.started == later.started && earlier.cpu_seconds <= later.cpu_seconds;
}

}  // namespace

KubeletUsage::KubeletUsage(kube::Endpoint kubelet)
    : kubelet_(std::move(kubelet)), scraper_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any stopped;
        while (
            !stopped.wait_for(lock, stop, scrape_interval, [&] { return stop.stop_requested(); })) {
          scrape();
        }
      }) {}

void KubeletUsage::scrape() {
  const auto page = kubelet_.send({.path = "/metrics/resource", .accept = "text/plain"});
  if (!page.ok()) return;
  const std::scoped_lock lock{mutex_};
  auto before = std::exchange(series_, {});
  for (const auto& [pod, containers] : parse_samples(page.body)) {
    for (const auto& [name, sample] : containers) {
      if (sample.cpu_seconds == 0 || sample.working_set_bytes == 0) continue;
      const auto known = before[pod].find(name);
      auto& series = series_[pod][name];
      if (known == before[pod].end() || !is_same_run(known->second.latest, sample)) {
        series = {.latest = sample};
      } else if (sample.at > known->second.latest.at) {
        series = {.previous = known->second.latest, .latest = sample};
      } else {
        series = known->second;
      }
    }
  }
}

std::optional<UsageReading> KubeletUsage::read(const kube::ObjectKey& pod) const {
  const std::scoped_lock lock{mutex_};
  const auto containers = series_.find(pod);
  if (containers == series_.end()) return std::nullopt;
  UsageReading reading{.at = Time::max()};
  for (const auto& [name, series] : containers->second) {
    const auto& [previous, latest] = series;
    if (!previous) return std::nullopt;
    const auto window = latest.at - previous->at;
    const auto cores = (latest.cpu_seconds - previous->cpu_seconds) / to_seconds(window);
    reading.containers[name] = {
        .cpu = kube::quantity_of(Resource::cpu, {std::llround(cores * 1000)}),
        .memory = kube::quantity_of(Resource::memory, {std::llround(latest.working_set_bytes)})};
    if (latest.at < reading.at) {
      reading.at = latest.at;
      reading.window = window;
    }
  }
  return reading;
}

}  // namespace plumb::sandbox
