#pragma once

#include <map>
#include <span>

#include "cli/common/prometheus_flags.hpp"
#include "kube/prometheus/state_metrics.hpp"

namespace plumb::cli {

/// By the values of each series' labels, joined by `/`. The namespace, the pod and the container
/// come first.
using PointsBySeries = std::map<std::string, std::vector<kube::Point>>;

/// Reads `--history-length` of any queries from Prometheus, with their answers side by side.
class PrometheusReader {
 public:
  /// Takes the answer to each query, for one slice of time. An error stops the reading.
  using OnSlice = std::function<Result<>(std::span<const PointsBySeries>)>;

  /// Connects, and looks for the labels of the usage series.
  static Result<PrometheusReader> open(const PrometheusFlags& flags, const Invocation& call);

  const kube::PrometheusSettings& settings() const { return server_.settings(); }

  /// Gives cores or bytes for each container: the mean CPU of a step, and its highest memory.
  std::string usage_query(Resource resource, const kube::PodPatterns& pods) const;

  /// Queries one slice of time after another, so the full range is never in memory. `labels` is
  /// for series that name their containers by other labels than the usage series do.
  Result<> read(std::span<const std::string> queries, const OnSlice& on_slice,
                const std::optional<kube::ContainerLabels>& labels = std::nullopt);

  Result<> read_owners(const kube::PodPatterns& pods, const kube::OnOwner& on_owner);

  /// For the end of a message that says that no usage was found.
  std::string describe_series();

 private:
  PrometheusReader(PrometheusServer server, Console& console);

  PrometheusServer server_;
  Console* console_;
  std::unique_ptr<kube::UsageQueries> usage_;
};

}  // namespace plumb::cli
