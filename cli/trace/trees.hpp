#pragma once

#include <span>

#include "cli/common/console.hpp"
#include "cli/trace/gatherer.hpp"

namespace plumb::cli {

/// Prints each message under its cause. Only a branch is indented, so that a long chain stays
/// readable.
void print_trace(Console& console, const Trace& trace);

void print_actors(Console& console, std::span<const tracing::ActorRow> tree);

}  // namespace plumb::cli
