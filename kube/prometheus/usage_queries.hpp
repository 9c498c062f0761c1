#pragma once

#include "kube/api/prometheus_settings.hpp"
#include "kube/prometheus/query_sequence.hpp"

namespace plumb::kube {

/// Regular expressions. One that is empty matches everything.
struct PodPatterns {
  std::string ns;
  std::string pod;
};

/// A regular expression that matches only that name.
std::string pattern_for(std::string_view name);

/// `METRIC{MATCHERS}`, with the cluster's label if there is one.
std::string selector_in_cluster(const PrometheusSettings& settings, std::string_view metric,
                                std::string matchers = {});

/// Finds out which labels the usage series have, and writes the PromQL for them. It has guesses
/// until its sequence has ended, and for a server that does not list its labels.
class UsageQueries : public QuerySequence {
 public:
  UsageQueries(PrometheusSettings settings, Time end);

  const PrometheusSettings& settings() const { return settings_; }
  const ContainerLabels& labels() const { return labels_; }
  /// `history_length` up to the end, in steps of `resolution`.
  const QueryRange& full_range() const { return range_; }

  /// Fails if the series are from several clusters, whose pods may have the same names.
  Result<> check_one_cluster() const;

  /// `max by (namespace, pod, container) (FUNCTION(METRIC{...}[WINDOW]))`. A restarted container
  /// has several series, and so has one that two servers or jobs scrape. `function` may be empty.
  std::string usage(Resource resource, const PodPatterns& pods, std::string_view function,
                    Duration window) const;
  std::string usage_selector(Resource resource, const PodPatterns& pods) const;

  /// Adds the queries that the next two need.
  void look_at_series();
  /// Whether any container in any namespace has a series that the queries would find.
  bool has_usable_series() const { return has_usable_series_; }
  /// What Prometheus has of the memory metric, for a person who must find out why nothing matched.
  std::string describe_series() const;

 private:
  void take_label_names(std::vector<std::string> names);
  void ask_for_values(const std::string& label, Need need);

  PrometheusSettings settings_;
  QueryRange range_;
  ContainerLabels labels_;
  /// Unset unless the server has listed them.
  std::optional<std::vector<std::string>> label_names_;
  std::map<std::string, std::vector<std::string>> label_values_;
  bool has_usable_series_ = false;
};

}  // namespace plumb::kube
