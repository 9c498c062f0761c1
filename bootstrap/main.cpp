#include <iostream>

#include "bootstrap/serve/process.hpp"
#include "bootstrap/serve/serve.hpp"
#include "cli/common/dispatch.hpp"
#include "cli/subcommands.hpp"

int main(int argc, char** argv) {
  using namespace plumb;
  try {
    const auto host = this_host();
    const cli::CommandTable table{PLUMB_VERSION, cli::all_subcommands(),
                                  [&](const Options& options) { return serve(options, host); }};
    cli::Console console{std::cout, std::cerr, cli::Terminal::of_this_process(host.process)};
    const std::vector<std::string> words{argv, argv + argc};
    return static_cast<int>(cli::dispatch(words, table, host, console));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plumb: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
