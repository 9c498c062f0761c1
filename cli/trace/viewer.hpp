#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/trace/choices.hpp"
#include "cli/trace/replicas.hpp"

namespace plumb::cli {

/// Switches tracing on in every replica, and prints traces as they come.
Result<Exit> follow_traces(Replicas& replicas, const TraceChoices& choices, Console& console);

/// `--recent`: prints the traces that the replicas have.
Result<Exit> show_recent_traces(Replicas& replicas, const TraceChoices& choices, Console& console);

}  // namespace plumb::cli
