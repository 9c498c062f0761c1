#pragma once

#include "cli/common/prometheus_reader.hpp"
#include "cli/replay/score.hpp"

namespace plumb::cli {

/// The requests that containers really had, from kube-state-metrics. It keeps one entry for each
/// time that a request changed.
class ActualRequests {
 public:
  static Result<ActualRequests> read(PrometheusReader& reader, const kube::PodPatterns& pods);

  bool empty() const { return containers_.empty(); }

  /// `container` is `NAMESPACE/POD/CONTAINER`. Sets `requested` in each of its readings.
  void fill_in(const std::string& container, std::span<Reading> readings) const;

 private:
  /// Consecutive steps with the same request.
  struct Period {
    Time first;
    Time last;
    Amount request;
  };

  static void extend(std::vector<Period>& periods, Time at, Amount request, Duration step);

  std::map<std::string, PerResource<std::vector<Period>>> containers_;
};

/// Rounds cores to the nearest millicore.
Amount amount_of_point(Resource resource, const kube::Point& point);

}  // namespace plumb::cli
