#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/trace/choices.hpp"
#include "cli/trace/replicas.hpp"

namespace plumb::cli {

/// `--actors`: prints the actor tree of each leader, or of every replica if none leads.
Result<Exit> show_actors(Replicas& replicas, const TraceChoices& choices, Console& console);

}  // namespace plumb::cli
