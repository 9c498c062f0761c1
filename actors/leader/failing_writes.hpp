#pragma once

#include <unordered_map>

#include "actors/telemetry/metrics.hpp"
#include "kube/api/metadata.hpp"

namespace plumb::actors {

/// Keeps one series of `plumb_failing_writes`.
class FailingWrites {
 public:
  /// A VPA that is deleted never has a successful write, so a failure counts only this long.
  static constexpr Duration counts_for = 3min;

  FailingWrites(Metrics& metrics, const std::string& write)
      : gauge_(metrics(metric::failing_writes, {{"write", write}})) {}

  void note_failure(const kube::ObjectKey& vpa, Uptime now);
  void note_success(const kube::ObjectKey& vpa);

  /// Returns when to call it again.
  Uptime forget_old(Uptime now);
  void clear();

 private:
  void publish() { gauge_.Set(static_cast<double>(last_failures_.size())); }

  prometheus::Gauge& gauge_;
  std::unordered_map<kube::ObjectKey, Uptime> last_failures_;
  Uptime next_sweep_;
};

}  // namespace plumb::actors
