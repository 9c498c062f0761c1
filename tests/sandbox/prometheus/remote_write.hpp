#pragma once

#include <span>

#include "kube/api/prometheus.hpp"
#include "tests/sandbox/prometheus/server.hpp"

namespace plumb::sandbox {

using SeriesLabels = std::map<std::string, std::string>;

/// Sends series to a Prometheus in batches. This is many times quicker than `promtool`.
class RemoteWriter {
 public:
  explicit RemoteWriter(const Prometheus& server) : server_(server) {}

  /// Is certain to have happened only after `flush`.
  void add(const std::string& metric, SeriesLabels labels, std::span<const kube::Point> points);
  void flush();

 private:
  const Prometheus& server_;
  std::string request_;
};

}  // namespace plumb::sandbox
