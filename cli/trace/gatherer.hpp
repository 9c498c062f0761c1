#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "messages/spans/span.hpp"

namespace plumb::cli {

/// Spans of one trace, in the order in which they were sent. A trace with a long pause comes in
/// several parts.
using Trace = std::vector<tracing::Span>;

/// As `--grep` matches a decision: in any case, and with the word `failed` for a failure.
bool mentions(const tracing::Decision& decision, std::string_view text);
bool mentions(std::string_view words, std::string_view text);

/// Whether the text is in the span's type, its detail or one of its decisions.
bool mentions(const tracing::Span& span, std::string_view text);

/// Groups spans into traces. A trace has no end marker, so it is returned once no span has arrived
/// for a while.
class TraceGatherer {
 public:
  static constexpr Duration quiet_for = 2s;
  static constexpr Duration held_at_most = 15s;

  /// The start of a trace is kept this long, in case a later part is wanted.
  static constexpr Duration unwanted_kept_for = 2min;

  /// It returns only traces with a span that passes the test.
  using SpanTest = std::function<bool(const tracing::Span&)>;
  explicit TraceGatherer(SpanTest is_wanted) : is_wanted_(std::move(is_wanted)) {}

  void add(tracing::Span span, Uptime now);

  /// The oldest first. `Uptime::max()` gives all.
  std::vector<Trace> take_settled(Uptime now);

 private:
  struct Open {
    Trace spans;
    Uptime first_seen;
    Uptime last_seen;
    bool is_wanted = false;
  };

  SpanTest is_wanted_;
  std::unordered_map<tracing::SpanId, Open> open_;
  /// Traces that have been returned. Their later parts are kept too.
  std::unordered_set<tracing::SpanId> matched_;
};

}  // namespace plumb::cli
