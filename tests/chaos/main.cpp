#include <filesystem>
#include <random>

#include "config/flags/flag_set.hpp"
#include "tests/chaos/chaos.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::chaos {
namespace {

bool run_command(const std::vector<std::string>& words) {
  Options options{.seed = std::random_device{}()};
  flags::FlagSet flags;
  flags.add("minutes", options.minutes, "How long to go on").at_least(1);
  flags.add("seed", options.seed, "Chooses the faults. The default is random");
  flags.add("plumb", options.plumb, "The program to test, such as one built with sanitizers");
  const auto parsed = sandbox::must(flags.parse(words));
  if (parsed.help) {
    fmt::print("Runs three replicas of Plumb through random faults, all on loopback.\n\n{}",
               flags.help());
    return true;
  }
  if (!parsed.positionals.empty()) {
    throw sandbox::Failure("{:?} is not a flag; see --help", parsed.positionals.front());
  }
  if (!std::filesystem::is_regular_file(options.plumb)) {
    throw sandbox::Failure("--plumb: there is no program at {}", options.plumb);
  }
  fmt::print("Faults for {} min, with seed {}\n", options.minutes, options.seed);
  return run_chaos(options);
}

}  // namespace
}  // namespace plumb::chaos

int main(int argc, char** argv) {
  plumb::sandbox::interrupt_waits_on_signals();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return plumb::chaos::run_command({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const plumb::sandbox::Interrupted& interruption) {
    std::fputs("\nStopped. Nothing is left running.\n", stderr);
    return 128 + interruption.signal;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "plumb-chaos: %s\n", failure.what());
    return 1;
  }
}
