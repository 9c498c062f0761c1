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

/// Why something is being done. It is empty, and free to copy, while tracing is off.
struct Cause {
  /// Unset if that work was not traced.
  SpanRef origin;
  /// Empty for work that concerns no VPA, or many.
  kube::ObjectKey vpa;
  /// How many messages lie between it and the start of its trace.
  std::uint8_t hops = 0;
  bool follows_oom = false;
  bool follows_alarm = false;
};

}  // namespace plumb::tracing
