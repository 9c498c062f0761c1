#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/trace/choices.hpp"
#include "cli/trace/replicas.hpp"

namespace plumb::cli {

/// `--since`: prints the decisions of all replicas in the order of their times.
Result<Exit> show_decisions(Replicas& replicas, const TraceChoices& choices, Console& console);

}  // namespace plumb::cli
