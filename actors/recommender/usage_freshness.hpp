#pragma once

#include <mutex>

#include "actors/runtime/runtime.hpp"
#include "actors/telemetry/log.hpp"

namespace plumb::actors {

/// Judges usage by the samples that were taken in, since a metrics API can answer with no items, or
/// with the same ones for ever. Thread-safe.
class UsageFreshness {
 public:
  explicit UsageFreshness(Runtime& runtime);

  /// Warns if pods have had no sample for a while.
  void note_read(bool has_failed, bool has_pod_to_sample);
  /// Every VPA has seen the samples of the last read.
  void note_round();

 private:
  void note_fresh();

  Runtime& runtime_;
  const prometheus::Counter& samples_;
  std::mutex mutex_;
  double counted_;
  /// The first read that should have brought a sample, and has not been followed by one.
  std::optional<Uptime> awaited_since_;
  log::ThrottledWarnings warnings_;
};

}  // namespace plumb::actors
