#pragma once

#include <cstdint>

#include "kube/api/metadata.hpp"

namespace plumb::tracing {

enum class SpanId : std::uint64_t { none };

struct SpanRef {
  /// A trace is known by its first span.
  SpanId trace = SpanId::none;
  SpanId span = SpanId::none;

  explicit operator bool() const { return span != SpanId::none; }
  bool operator==(const SpanRef&) const = default;
};

/// What started a trace.
struct Trigger {
  /// Such as `Pod web-1 changed`.
  Name text;
  Time at;
  Uptime uptime;

  explicit operator bool() const { return !text.empty(); }

  /// The wall clock is read once for each trace, so a change of that clock cannot distort one.
  Time time_of(Uptime moment) const { return at + (moment - uptime); }
};

/// Why something is being done. Messages carry it even while tracing is off.
struct Cause {
  /// Unset if that work was not traced.
  SpanRef origin;
  /// Empty for work that concerns no VPA, or many.
  kube::ObjectKey vpa;
  Trigger trigger;
  /// The longest wait since the trigger. `waited_for` is static text.
  std::string_view waited_for;
  Duration waited{};
  /// How many messages lie between it and the start of its trace.
  std::uint8_t hops = 0;
  bool follows_oom = false;
  bool follows_alarm = false;
  bool follows_decision = false;

  void note_wait(Duration length, std::string_view what) {
    if (length <= waited) return;
    waited = length;
    waited_for = what;
  }
};

}  // namespace plumb::tracing
