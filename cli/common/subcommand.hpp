#pragma once

#include <limits>
#include <memory>

#include "cli/common/console.hpp"
#include "config/options.hpp"

namespace plumb::cli {

enum class Exit : std::uint8_t { success, failure, bad_usage };

/// One use of a command, after its flags have been read.
struct Invocation {
  /// `plumb`, or `kubectl plumb`, for advice on what to type next.
  std::string_view program;
  /// As many as the command allows.
  std::span<const std::string> arguments;
  const flags::FlagSet& flags;
  const Host& host;
  Console& console;

  /// For a mistake on the command line: `return call.misused("...");`
  Exit misused(std::string_view message) const {
    console.complain(message);
    return Exit::bad_usage;
  }
};

/// The body of a command. Its constructor declares the flags, and does nothing else.
class Task {
 public:
  virtual ~Task() = default;

  /// An error is printed as one line, and the exit status is then 1.
  virtual Result<Exit> run(const Invocation& call) = 0;
};

template <class Body>
std::unique_ptr<Task> make_task(flags::FlagSet& flags) {
  return std::make_unique<Body>(flags);
}

/// A command for people, as opposed to a role of the controller.
struct Subcommand {
  struct Arguments {
    static constexpr auto unlimited = std::numeric_limits<std::size_t>::max();

    /// For the usage line, such as `NAME` or `[FILE...]`.
    std::string_view usage;
    std::size_t least = 0;
    std::size_t most = 0;
  };

  struct Example {
    std::string_view purpose;
    /// What follows the program's name: `explain hamster -n shop`.
    std::string_view words;
  };

  std::string_view name;
  /// One line, without a full stop.
  std::string_view summary;
  /// A paragraph for the help, if the summary is not enough.
  std::string_view description;
  Arguments arguments;
  std::vector<Example> examples;
  std::function<std::unique_ptr<Task>(flags::FlagSet&)> make;
};

}  // namespace plumb::cli
