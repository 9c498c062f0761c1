#pragma once

#include "cli/replay/actual_requests.hpp"
#include "cli/replay/pod_workloads.hpp"
#include "cli/replay/source.hpp"

namespace plumb::cli {

/// Joins the usage in Prometheus with the pods' requests and workloads.
class PrometheusHistory {
 public:
  PrometheusHistory(PrometheusReader reader, const PerResource<std::string>& usage_queries)
      : reader_(std::move(reader)), queries_{usage_queries.cpu, usage_queries.memory} {}

  /// Both need usage queries that give a series for each container. A replay can do without
  /// requests, so failing to read them is only a warning.
  void read_requests(const kube::PodPatterns& pods);
  Result<> read_workloads(const kube::PodPatterns& pods);

  bool has_requests() const { return !requests_.empty(); }

  /// Without `read_workloads`, each series that both queries give is a workload, named by its
  /// labels' values. Returns the number of samples that were skipped because they lack CPU or
  /// memory.
  Result<std::size_t> read_usage(const OnReading& on_reading);

  /// What was missing. It is complete after `read_usage`.
  std::vector<std::string> warnings() const;

 private:
  Result<> join_slice(const PointsBySeries& of_cpu, const PointsBySeries& of_memory,
                      const OnReading& on_reading);

  PrometheusReader reader_;
  std::array<std::string, 2> queries_;
  ActualRequests requests_;
  std::optional<std::string> why_no_requests_;
  std::optional<PodWorkloads> workloads_;
};

}  // namespace plumb::cli
