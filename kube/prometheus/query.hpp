#pragma once

#include "kube/api/prometheus.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

struct QueryError : Error {
  enum class Cause : std::uint8_t {
    /// No answer came.
    unreachable,
    /// The same query might work later. A partial answer counts as this.
    transient,
    /// A query for less might work.
    too_large,
    /// The server or a proxy timed out. Either of the two remedies above might work.
    too_slow,
    refused,
  };

  Cause cause = Cause::refused;

  bool may_pass() const { return cause != Cause::too_large && cause != Cause::refused; }
};

/// One request to the HTTP API of Prometheus, without the I/O. No answer is held in memory.
class PrometheusQuery {
 public:
  /// It runs on the transport's thread, and may outlive the query. An error ends the request.
  using OnSeries = std::function<Result<>(Result<Series>)>;
  /// It runs in `finish`.
  using OnNames = std::function<void(std::vector<std::string>)>;

  static PrometheusQuery range(std::string query, const QueryRange& range, OnSeries on_series);
  static PrometheusQuery instant(std::string query, Time at, OnSeries on_series);

  /// These read only the index, so a long time costs little. The series have no points.
  static PrometheusQuery series(std::string selector, const QueryRange& range, OnSeries on_series);
  /// The values of `label`, or the names of all labels if it is empty.
  static PrometheusQuery labels(std::string selector, std::string_view label,
                                const QueryRange& range, OnNames on_names);

  /// The PromQL.
  const std::string& text() const { return text_; }

  /// A request to the index is always a GET. It may be sent again after a failure.
  Request request(Method method, Duration timeout);

  /// Returns PromQL's warning about the query, which is mostly empty.
  tl::expected<std::string, QueryError> finish(const Response& response);

 private:
  class Sink;

  std::string text_;
  std::string path_;
  std::string parameters_;
  bool reads_index_ = false;
  OnSeries on_series_;
  OnNames on_names_;
  std::shared_ptr<Sink> sink_;
};

}  // namespace plumb::kube
