#pragma once

#include <unordered_map>

#include "actors/telemetry/gauge_series.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::actors {

/// The metrics on pauses and pins. It keeps the views of only those VPAs that have one.
class PauseGauges {
 public:
  /// `view` is null for a VPA that is gone, or whose pods this installation does not size.
  void follow(const kube::ObjectKey& vpa, const sizing::VpaViewPtr& view, Time now);

  /// Whether a pause or a pin has been set or removed since the last `report`.
  bool are_outdated() const { return are_outdated_; }
  void report(Metrics& metrics, Time now);
  void clear(Metrics& metrics);

 private:
  std::unordered_map<kube::ObjectKey, sizing::VpaViewPtr> views_;
  bool are_outdated_ = false;
  GaugeSeries paused_;
  GaugeSeries pinned_;
  GaugeSeries killed_;
};

}  // namespace plumb::actors
