#pragma once

#include <list>

#include "tests/bench/figures.hpp"
#include "tests/bench/program.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

/// Starts one autoscaler's processes, and measures them. Call its steps in this order.
class Trial {
 public:
  /// The last of `roles` serves the webhook.
  Trial(const Rig& rig, const std::vector<Program::Role>& roles);

  void measure_start_up();
  void measure_steady_state(Duration span);
  /// Switches tracing on through the debug listener, and off again.
  void measure_tracing(const sandbox::Port& debug, Duration span);
  void measure_webhook();
  void measure_oom_kills();
  void measure_memory();
  /// What only Plumb's own metrics can say.
  void measure_thoroughness();
  /// Stops the leader.
  void measure_takeover(const Program::Role& standby_role);

  const Figures& figures() const { return figures_; }

 private:
  void await(std::string_view what, const std::function<bool()>& holds) const;
  std::vector<AuditEntry> requests_since(Time since, const sandbox::AuditLog::Filter& wanted) const;
  Duration cpu_time() const;
  std::optional<Time> every_status_written() const;
  std::int64_t count_recommendations() const;
  Duration time_oom_kill(std::int64_t vpa) const;

  const Rig& rig_;
  const Shape& shape_ = rig_.fleet.shape();
  std::int64_t earlier_reads_ = rig_.usage.reads();
  std::list<Program> programs_;
  Time started_;
  Figures figures_;
};

}  // namespace plumb::bench
