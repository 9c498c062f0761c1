#pragma once

#include <map>
#include <mutex>

#include "actors/telemetry/gauge_series.hpp"
#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"

namespace plumb::actors {

/// Sums by namespace how much less pods request than their templates do. Thread-safe.
class ReleasedRequests {
 public:
  /// Nothing while the VPA is not counted.
  using Share = std::optional<PerResource<Amount>>;

  /// Replaces one VPA's part of the sum.
  void move(const Name& ns, Share& counted, const Share& fresh);

  GaugeSeries::Values values() const;

 private:
  struct Sum {
    std::int64_t vpas = 0;
    PerResource<Int128> released;
  };

  mutable std::mutex mutex_;
  std::map<Name, Sum> sums_;
};

}  // namespace plumb::actors
