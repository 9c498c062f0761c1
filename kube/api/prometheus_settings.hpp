#pragma once

#include <string>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

/// The labels that say which container a usage series is about.
struct ContainerLabels {
  std::string ns;
  std::string pod;
  std::string container;

  bool operator==(const ContainerLabels&) const = default;
};

/// A query that gives the Kubernetes labels of pods.
struct PodLabelsQuery {
  std::string query = R"(up{job="kubernetes-pods"})";
  std::string namespace_label = "kubernetes_namespace";
  std::string name_label = "kubernetes_pod_name";
  std::string prefix = "pod_label_";
};

/// How a step of CPU and of memory is read.
enum class Sampling : std::uint8_t {
  /// The mean CPU of the step, and the memory at its end. The step counts as one sample.
  as_upstream,
  /// One short reading of CPU, like those of metrics-server, and the highest memory. The step
  /// counts as all the samples that Plumb would have taken in it.
  as_live,
};

/// With a step of five minutes, a job that runs every five minutes is always seen or never.
inline constexpr Duration live_sampling_step = 293s;

/// Which past usage to read from Prometheus, and how.
struct PrometheusSettings {
  Duration history_length = 24h * 8;
  Duration resolution = 1h;
  Sampling sampling = Sampling::as_upstream;
  Duration query_timeout = 5min;
  /// Empty for any job.
  std::string cadvisor_job;
  /// Every series must have this label with this value, unless the label is empty.
  std::string cluster_label;
  std::string cluster;
  PerResource<std::string> metric{"container_cpu_usage_seconds_total",
                                  "container_memory_working_set_bytes"};
  /// Plumb looks for each one that is empty.
  ContainerLabels labels;
  std::optional<PodLabelsQuery> pod_labels;
};

}  // namespace plumb::kube
