#pragma once

#include <map>

#include "actors/telemetry/metrics.hpp"

namespace plumb::actors {

/// The series of one gauge that an actor has set, for labels that come and go.
class GaugeSeries {
 public:
  using Values = std::map<Metrics::Labels, double>;

  /// Removes the series of the last call that `values` does not have.
  void set(Metrics& metrics, const metric::Gauge& gauge, const Values& values);

 private:
  std::vector<Metrics::Labels> series_;
};

}  // namespace plumb::actors
