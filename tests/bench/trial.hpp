#pragma once

#include <list>

#include "tests/bench/figures.hpp"
#include "tests/bench/kubelets.hpp"
#include "tests/bench/program.hpp"
#include "tests/bench/rush.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

/// Starts one autoscaler's processes, and measures them. Call its steps in this order.
class Trial {
 public:
  /// The last of `roles` serves the webhook.
  Trial(const Rig& rig, const std::vector<Program::Role>& roles);

  /// `with_others` adds another client and OOM kills.
  void measure_start_up(bool with_others);
  void measure_steady_state(Duration span);
  void measure_drift(Duration span);
  /// Switches tracing on through the debug listener, and off again.
  void measure_tracing(const sandbox::Port& debug, Duration span);
  void measure_webhook();
  void measure_oom_kills();
  void measure_memory() { figures_[Figure::peak_memory] = peak_mebibytes(); }
  /// What only Plumb's own metrics can say.
  void measure_thoroughness();
  /// Raises the usage of every pod.
  void measure_increase(const Kubelets& kubelets);
  /// Stops the leader.
  void measure_takeover(const Program::Role& standby_role);

  const Figures& figures() const { return figures_; }

 private:
  void await(std::string_view what, const std::function<bool()>& holds) const;
  std::vector<AuditEntry> requests_since(Time since, const sandbox::AuditLog::Filter& wanted) const;
  Duration cpu_time() const;
  std::optional<Time> every_status_written() const;
  std::int64_t count_recommendations() const;
  bool has_read_usage() const { return rig_.usage.reads() > earlier_reads_; }
  double peak_mebibytes() const;
  void note_rush(Rush& rush, Figure others_tail, Figure oom_to_resize);

  const Rig& rig_;
  const Shape& shape_ = rig_.fleet.shape();
  std::int64_t earlier_reads_ = rig_.usage.reads();
  /// Both are from the start of the steady state.
  std::int64_t reads_at_start_ = 0;
  double samples_at_start_ = 0;
  std::list<Program> programs_;
  Time started_;
  Figures figures_;
};

}  // namespace plumb::bench
