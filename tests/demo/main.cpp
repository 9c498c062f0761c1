#include <string_view>

#include "tests/demo/commands.hpp"
#include "tests/sandbox/wait.hpp"

namespace {

constexpr auto usage =
    R"(Runs Plumb on a real Kubernetes control plane, all on this machine's loopback.

  plumb-sandbox demo   shows it resize a workload and survive the loss of its leader
  plumb-sandbox up     keeps the cluster running for your own workloads, until Ctrl-C
)";

}  // namespace

int main(int argc, char** argv) {
  const std::string_view command = argc == 2 ? argv[1] : "";
  if (command != "demo" && command != "up") {
    std::fputs(usage, command == "--help" ? stdout : stderr);
    return command == "--help" ? 0 : 2;
  }
  plumb::sandbox::interrupt_waits_on_signals();
  try {
    command == "demo" ? plumb::demo::show_demo() : plumb::demo::keep_cluster_up();
    return 0;
  } catch (const plumb::sandbox::Interrupted& interruption) {
    std::fputs("\nStopped. Nothing is left running.\n", stderr);
    return command == "up" ? 0 : 128 + interruption.signal;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "plumb-sandbox: %s\n", failure.what());
    return 1;
  }
}
