#pragma once

#include <functional>

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

/// All that a command line can lead to.
struct Repertoire {
  std::string_view version;
  std::vector<Tool> tools;
  /// Runs a role of the controller, and comes back only if that fails.
  std::function<Error(const Options&)> serve;
};

/// `words` begin with the program's own path. Under the name `kubectl-plumb` it is a kubectl
/// plugin, and under the name of one of upstream's programs it runs that role.
Exit dispatch(std::span<const std::string> words, const Repertoire& repertoire, const Host& host,
              Console& console);

struct CommandDescription {
  std::string_view name;
  std::string_view summary;
  Tool::Arguments arguments;
  std::vector<flags::FlagDescription> flags;
};

/// The tools, then the controller's roles.
std::vector<CommandDescription> describe_commands(std::span<const Tool> tools);

}  // namespace plumb::cli
