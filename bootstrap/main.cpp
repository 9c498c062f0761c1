#include <algorithm>
#include <string>
#include <vector>

#include "bootstrap/serve/process.hpp"
#include "bootstrap/serve/serve.hpp"

namespace plumb {
namespace {

constexpr int bad_usage = 2;

std::string overview() {
  std::string text =
      "Plumb is a Vertical Pod Autoscaler for Kubernetes.\n\nUsage: plumb COMMAND "
      "[FLAGS]\n\nCommands:\n";
  for (const auto& command : commands)
    text += fmt::format("  {:<22}{}\n", command.name, command.summary);
  return text +
         "\nplumb COMMAND --help lists a command's flags, and plumb --version says which release "
         "this is.\n";
}

int complain(std::string_view message, int status) {
  fmt::print(stderr, "plumb: {}\n", message);
  return status;
}

int run_command(const Command& command, std::span<const std::string> words) {
  const auto host = this_host();
  const auto options = parse_options(command, words, host);
  if (!options) return complain(options.error().message, bad_usage);
  if (*options) return complain(serve(**options, host).message, EXIT_FAILURE);
  fmt::print("{}", help_for(command));
  return EXIT_SUCCESS;
}

int dispatch(std::span<const std::string> words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return bad_usage;
  }
  const auto& first = words.front();
  if (first == "version" || std::ranges::count(words, "--version") > 0) {
    fmt::print("plumb {}\n", PLUMB_VERSION);
    return EXIT_SUCCESS;
  }
  if (first == "help" || first == "--help" || first == "-h") {
    fmt::print("{}", overview());
    return EXIT_SUCCESS;
  }
  const auto* const command = std::ranges::find(commands, first, &Command::name);
  if (command == commands.end()) {
    return complain(
        fmt::format("{:?} is not a command; see plumb --help", first.substr(0, first.find('='))),
        bad_usage);
  }
  return run_command(*command, words.subspan(1));
}

}  // namespace
}  // namespace plumb

int main(int argc, char** argv) {
  try {
    return plumb::dispatch(std::vector<std::string>{argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plumb: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
