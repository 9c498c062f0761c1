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

/// What an answer says besides its series. Both are empty for a plain success.
struct QueryRemarks {
  /// Why series or points may be missing, as when a store behind the server is down.
  std::string partial;
  /// PromQL's warnings about the query itself. A retry would not change them.
  std::string advice;
};

/// `envelope` is the answer without its series. Fails unless it reports success.
Result<QueryRemarks> check_query_status(std::string_view envelope);

/// The times of a range query: `first`, and each step after it up to `last`.
struct QueryRange {
  Time first;
  Time last;
  Duration step;

  /// The first `points` times of the range. Prometheus refuses a range of more than 11,000.
  QueryRange head(std::int64_t points) const {
    return {first, first + std::min((last - first) / step, points - 1) * step, step};
  }

  /// What follows `head(points)`, if anything does.
  std::optional<QueryRange> tail(std::int64_t points) const {
    const auto next = head(points).last + step;
    return next <= last ? std::optional{QueryRange{next, last, step}} : std::nullopt;
  }

  /// `start=...&end=...&step=...`
  std::string parameters() const;
};

/// Reads Prometheus' syntax: `8d`, `1h30m`, `2w`.
Result<Duration> parse_prometheus_duration(std::string_view text);

/// A string literal in PromQL.
std::string promql_string(std::string_view text);

}  // namespace plumb::kube
