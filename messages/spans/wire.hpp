#pragma once

// The JSON of the debug listener, for both of its ends. Spans are written without a document
// model, which would cost several times as much as tracing them.

#include <span>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

struct TracingState {
  struct Switch {
    Target target;
    /// Unset if it does not expire.
    std::optional<Duration> left;
  };

  bool leads = false;
  std::uint64_t next_span = 0;
  std::vector<Switch> switches;
};

/// A JSON string, in ASCII so that it is safe on a terminal.
std::string json_string(std::string_view text);

/// 16 digits.
std::string hex_of(SpanId id);

/// An array.
std::string encode(std::span<const Span> spans);
std::string encode(const SpanPage& page);
std::string encode(std::span<const ActorRow> tree);
std::string encode(const TracingState& state);
std::string encode(const DecisionRecord& record);
std::string encode(const DecisionPage& page);

Result<SpanPage> parse_span_page(std::string_view text);
Result<std::vector<ActorRow>> parse_actor_tree(std::string_view text);
Result<DecisionPage> parse_decision_page(std::string_view text);
Result<TracingState> parse_tracing_state(std::string_view text);

}  // namespace plumb::tracing
