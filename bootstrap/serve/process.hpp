#pragma once

#include <csignal>
#include <optional>

#include "actors/telemetry/metrics.hpp"
#include "config/options.hpp"

// What Plumb asks of the operating system.
namespace plumb {

Host this_host();

/// As many as the cgroup's CPU limit and the machine allow, and at most four: the work is light,
/// and every thread costs memory.
std::size_t worker_threads();

/// Call before any thread starts.
void tune_allocator();

/// Raises the soft limit to the hard limit, as Go programs do. With the usual 1,024, the listeners'
/// clients could use up every file descriptor.
void raise_descriptor_limit();

/// Brings the `process_*` series up to date.
void measure_process(actors::Metrics& metrics);

/// Blocks SIGTERM and SIGINT, so that `wait` receives them. Create it before any thread starts.
class StopSignals {
 public:
  StopSignals();

  /// The signal's number, or nothing if none came in that time.
  std::optional<int> wait(Duration longest) const;

  /// From any thread: makes `wait` return `own_signal`.
  static void interrupt();
  static const int own_signal;

 private:
  sigset_t signals_{};
};

}  // namespace plumb
