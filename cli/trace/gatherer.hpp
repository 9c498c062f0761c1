#pragma once

#include <unordered_map>
#include <unordered_set>

#include "messages/spans/span.hpp"

namespace plumb::cli {

/// Spans of one trace, in the order in which they were sent. One that pauses comes in several
/// parts.
using Trace = std::vector<tracing::Span>;

/// Sorts spans, which arrive as they end, into traces. Nothing says that a trace is over, so it is
/// handed out when it has been quiet for a while.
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
  /// Their later parts are wanted too.
  std::unordered_set<tracing::SpanId> matched_;
};

}  // namespace plumb::cli
