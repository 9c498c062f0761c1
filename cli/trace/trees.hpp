#pragma once

#include "cli/common/console.hpp"
#include "cli/trace/gatherer.hpp"

namespace plumb::cli {

/// Prints each message under its cause. Only a branch is indented, so that a long chain stays
/// readable.
void print_trace(Console& console, const Trace& trace, std::string_view replica);

/// `12µs`, `1.5ms`, `12.80s`
std::string brief_time(Duration span);

/// Such as `FAILED EvictionFailed`.
Span reason_of(const tracing::Decision& decision);

}  // namespace plumb::cli
