#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "kube/base/result.hpp"

namespace plumb {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;

/// A time on the cluster's clocks. It may jump, and machines disagree about it.
using Time = std::chrono::sys_time<Duration>;

/// A time since this machine started, suspension included. Deadlines and leases use it.
using Uptime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

namespace kube {

/// Reads RFC 3339. A time before 1970 means "unset", like Go's zero time. One from 2200 on is
/// refused.
Result<std::optional<Time>> parse_time(std::string_view text);

/// `2026-01-02T03:04:05Z`
std::string format_time(Time time);

/// `2026-01-02T03:04:05.000000Z`, the only form that a Lease accepts.
std::string format_micro_time(Time time);

/// Reads Go's syntax: `90s`, `1h30m`, `1.5h`.
Result<Duration> parse_duration(std::string_view text);

/// Prints as Go does: `500ms`, `1m0s`, `24h0m0s`.
std::string format_duration(Duration span);

}  // namespace kube
}  // namespace plumb
