#pragma once

#include <algorithm>
#include <atomic>

#include "actors/telemetry/health.hpp"
#include "actors/telemetry/metrics.hpp"
#include "actors/tracing/tracer.hpp"
#include "kube/base/scramble.hpp"
#include "kube/client/clock.hpp"

namespace plumb::actors {

/// What the actors of one replica share: the clock, randomness, health, metrics and tracing. It
/// must outlive the actor system. Thread-safe.
class Runtime {
 public:
  Runtime(const kube::Clock& time_source, std::uint64_t seed)
      : clock(time_source), health(time_source), tracer(time_source, metrics, seed), state_(seed) {}

  /// A random duration from `least` up to `most`.
  Duration between(Duration least, Duration most) {
    const auto bits = kube::scramble(state_ += 0x9e3779b97f4a7c15);
    return least + Duration{bits % static_cast<std::uint64_t>((most - least).count() + 1)};
  }

  const kube::Clock& clock;
  Health health;
  Metrics metrics;
  tracing::Tracer tracer;

 private:
  std::atomic<std::uint64_t> state_;
};

/// Waits that double up to five seconds, so that work resumes soon after the server does.
class Backoff {
 public:
  static constexpr Duration longest = 5s;

  /// `retry_after` is what the server asked for, and is honoured up to a minute.
  Duration next(Runtime& runtime, std::optional<Duration> retry_after = {}) {
    wait_ = std::clamp<Duration>(wait_ * 2, 200ms, longest);
    return std::max(runtime.between(wait_ / 2, wait_),
                    std::min<Duration>(retry_after.value_or(0s), 1min));
  }

  void reset() { wait_ = {}; }
  bool has_failed() const { return wait_ > 0s; }

 private:
  Duration wait_{};
};

}  // namespace plumb::actors
