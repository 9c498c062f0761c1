#pragma once

#include <unordered_map>
#include <unordered_set>

#include "messages/spans/span.hpp"

namespace plumb::cli {

/// Spans of one trace, in the order in which they were sent. A trace with a long pause comes in
/// several parts.
using Trace = std::vector<tracing::Span>;

/// Groups spans into traces. A trace has no end marker, so it is returned once no span has arrived
/// for a while.
class TraceGatherer {
 public:
  static constexpr Duration quiet_for = 2s;
  static constexpr Duration held_at_most = 15s;

  /// Unless `wanted` is empty, it keeps only traces with that text in a type or a detail.
  explicit TraceGatherer(std::string wanted) : wanted_(std::move(wanted)) {}

  void add(tracing::Span span, Uptime now);

  /// The oldest first. `Uptime::max()` gives all.
  std::vector<Trace> take_settled(Uptime now);

 private:
  struct Open {
    Trace spans;
    Uptime first_seen;
    Uptime last_seen;
  };

  bool is_wanted(const Trace& trace);

  std::string wanted_;
  std::unordered_map<tracing::SpanId, Open> open_;
  /// Traces that have matched `wanted_`. Their later parts are kept too.
  std::unordered_set<tracing::SpanId> matched_;
};

}  // namespace plumb::cli
