#pragma once

#include "actors/telemetry/log.hpp"
#include "actors/telemetry/metrics.hpp"
#include "sizing/update/hold.hpp"

namespace plumb::actors {

/// Reports the results of the dry run that tests the webhook every interval.
class WebhookProbes {
 public:
  explicit WebhookProbes(Metrics& metrics) : unreachable_(metrics(metric::webhook_unreachable)) {}

  void note_success();
  void note_failure(const Name& ns, const sizing::Hold& cause, Uptime now);
  /// At the end of a term.
  void withdraw() { unreachable_.Set(0); }

 private:
  prometheus::Gauge& unreachable_;
  std::optional<Uptime> failing_since_;
  log::ThrottledWarnings warnings_;
};

}  // namespace plumb::actors
