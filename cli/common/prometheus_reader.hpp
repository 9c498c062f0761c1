#pragma once

#include <map>
#include <span>

#include "cli/common/api.hpp"
#include "cli/common/subcommand.hpp"
#include "config/options.hpp"
#include "kube/api/prometheus.hpp"

namespace plumb::cli {

/// By the values of each series' labels, joined by `/`. The namespace, the pod and the container
/// come first.
using PointsBySeries = std::map<std::string, std::vector<kube::Point>>;

/// Reads `--history-length` of the past from Prometheus.
class PrometheusReader {
 public:
  /// Takes the answer to each query, for one slice of time. An error stops the reading.
  using OnSlice = std::function<Result<>(std::span<const PointsBySeries>)>;

  PrometheusReader(Options options, Api server)
      : options_(std::move(options)), server_(std::move(server)) {}

  /// Gives cores or bytes for each container. An empty argument selects all.
  std::string usage_query(Resource resource, std::string_view ns,
                          std::string_view pod_pattern = {}) const;

  /// Queries one slice of time after another, so the full range is never in memory.
  Result<> read(std::span<const std::string> queries, Console& console, const OnSlice& on_slice);

 private:
  const PrometheusSettings& settings() const { return *options_.settings.recommender->prometheus; }
  std::vector<std::string> naming_labels() const;

  Options options_;
  Api server_;
};

/// The flags with which the recommender finds usage in Prometheus.
class PrometheusFlags {
 public:
  explicit PrometheusFlags(flags::FlagSet& flags);
  PrometheusFlags(const PrometheusFlags&) = delete;
  PrometheusFlags& operator=(const PrometheusFlags&) = delete;

  /// The name of one of these flags, or of `others`, that was given.
  std::optional<std::string> flag_given(const flags::FlagSet& flags,
                                        std::vector<std::string> others) const;

  Result<PrometheusReader> connect(const Invocation& call) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> words_{"--storage=prometheus"};
};

}  // namespace plumb::cli
