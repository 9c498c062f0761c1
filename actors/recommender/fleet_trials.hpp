#pragma once

#include <mutex>

#include "actors/telemetry/metrics.hpp"
#include "kube/api/event.hpp"
#include "messages/cluster.hpp"
#include "sizing/decrease/keeper_step.hpp"
#include "sizing/decrease/trial_breaker.hpp"

namespace plumb::actors {

/// The `TrialBreaker` that the actors of all VPAs share, and the metrics of trials. Thread-safe.
class FleetTrials {
 public:
  explicit FleetTrials(Metrics& metrics);
  FleetTrials(const FleetTrials&) = delete;
  FleetTrials& operator=(const FleetTrials&) = delete;

  /// Takes the records that earlier leaders have stored.
  void resume(const msg::VpasChanged& fleet, Time now);

  /// Takes the VPA's record. Returns until when no trial starts.
  std::optional<Time> note(const kube::ObjectKey& vpa, const kube::SizeRecord& record, Time now);

  /// Brings the gauge up to date.
  void report(Time now);

  /// Logs and counts it, and returns the event to record.
  kube::Event announce(const kube::Vpa& vpa, const sizing::SizeNews& news);

 private:
  Metrics& metrics_;
  prometheus::Gauge& paused_;
  std::mutex mutex_;
  sizing::TrialBreaker breaker_;
};

}  // namespace plumb::actors
