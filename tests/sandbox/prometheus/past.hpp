#pragma once

#include <functional>

#include "kube/api/prometheus_settings.hpp"
#include "tests/sandbox/prometheus/remote_write.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {

/// Cores and bytes, that long before the end, in the pod at that position.
using UsageCurve = std::function<PerResource<double>(Duration age, std::size_t pod)>;

/// What a workload has used up to now.
struct WorkloadPast {
  const kube::Kind* kind = &kube::kinds::deployment;
  kube::ObjectKey key;
  /// Those that run now. A CronJob has none.
  std::vector<Name> pods;
  std::map<std::string, UsageCurve> containers;
  Duration length = 24h * 8;
  /// How often all pods were replaced, or the CronJob ran.
  Duration period = 48h;
  /// Only for a CronJob.
  Duration run_takes{};
};

/// The defaults are those of kube-prometheus-stack.
struct Scraping {
  Duration interval = 1min;
  bool has_owners = true;
  kube::ContainerLabels labels{"namespace", "pod", "container"};
  /// Each series is written once with each of these.
  std::vector<SeriesLabels> copies{{{"job", "kubelet"}}};
  Time end = now();
};

/// Writes what cAdvisor and kube-state-metrics would have exported.
void write_past(const Prometheus& server, std::span<const WorkloadPast> workloads,
                const Scraping& scraping = {});

UsageCurve steady(double cores, double mebibytes);

/// The CPU falls to a third each night, and both resources have a little noise.
UsageCurve daily_wave(double peak_cores, double peak_mebibytes);

}  // namespace plumb::sandbox
