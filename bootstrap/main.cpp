#include <iostream>

#include "bootstrap/commands/frame/dispatch.hpp"
#include "bootstrap/commands/tools.hpp"
#include "bootstrap/serve/process.hpp"
#include "bootstrap/serve/serve.hpp"

int main(int argc, char** argv) {
  using namespace plumb;
  try {
    const auto host = this_host();
    const cli::Repertoire repertoire{PLUMB_VERSION, cli::all_tools(),
                                     [&](const Options& options) { return serve(options, host); }};
    cli::Console console{std::cout, std::cerr, cli::Screen::of_this_process(host.surroundings)};
    const std::vector<std::string> words{argv, argv + argc};
    return static_cast<int>(cli::dispatch(words, repertoire, host, console));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plumb: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
