#pragma once

#include <functional>

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

/// The commands that `dispatch` can run.
struct CommandTable {
  std::string_view version;
  std::vector<Subcommand> subcommands;
  /// Runs a role of the controller. Returns only on failure.
  std::function<Error(const Options&)> serve;
};

/// `words` begin with the program's own path. Under the name `kubectl-plumb` it is a kubectl
/// plugin, and under the name of one of upstream's programs it runs that role.
Exit dispatch(std::span<const std::string> words, const CommandTable& table, const Host& host,
              Console& console);

struct CommandDescription {
  std::string_view name;
  std::string_view summary;
  Subcommand::Arguments arguments;
  std::vector<flags::FlagDescription> flags;
};

/// The subcommands, then the controller's roles.
std::vector<CommandDescription> describe_commands(std::span<const Subcommand> subcommands);

}  // namespace plumb::cli
