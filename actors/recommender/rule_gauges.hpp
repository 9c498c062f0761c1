#pragma once

#include "actors/telemetry/metrics.hpp"
#include "sizing/base/condition_state.hpp"

namespace plumb::actors {

/// The series of `plumb_proportional_rule_amount` that one VPA has.
class RuleGauges {
 public:
  /// Removes the series of any other amounts.
  void set(Metrics& metrics, const kube::ObjectKey& vpa,
           std::span<const sizing::RuleAmount> amounts);

 private:
  std::vector<Metrics::Labels> series_;
};

}  // namespace plumb::actors
