#pragma once

#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

struct Point {
  Time at;
  double value = 0;
};

/// One element of a Prometheus query's result, be that a matrix or a vector.
struct Series {
  StringMap labels;
  /// In the order of time, without those that are not a number.
  std::vector<Point> points;
};

Result<Series> parse_series(std::string_view text);

/// Fails unless this, the rest of the answer, says that the query succeeded.
Result<> check_query_status(std::string_view envelope);

/// Reads Prometheus' syntax: `8d`, `1h30m`, `2w`.
Result<Duration> parse_prometheus_duration(std::string_view text);

/// A string literal in PromQL.
std::string promql_string(std::string_view text);

}  // namespace plumb::kube
