#include <optional>
#include <string_view>
#include <vector>

#include "tests/demo/commands.hpp"
#include "tests/sandbox/wait.hpp"

namespace {

using plumb::sandbox::NodeKind;

constexpr auto usage =
    R"(Runs Plumb on a real Kubernetes control plane, all on this machine's loopback.

  plumb-sandbox demo   shows it at work
  plumb-sandbox up     keeps the cluster running for your own workloads, until Ctrl-C

Either may be followed by one of these:

  --node=simulated     no container runs (the default)
  --node=real          a kubelet runs the containers, in QEMU

  plumb-sandbox up --prometheus   adds a Prometheus with a week of history, to try plumb report
)";

struct Invocation {
  bool is_demo = false;
  NodeKind node_kind = NodeKind::simulated;
  bool has_prometheus = false;
};

std::optional<Invocation> parse_invocation(std::vector<std::string_view> words) {
  if (words.size() == 1) words.emplace_back("--node=simulated");
  if (words.size() != 2 || (words[0] != "demo" && words[0] != "up")) return std::nullopt;
  if (words[1] == "--node=simulated") return Invocation{words[0] == "demo", NodeKind::simulated};
  if (words[1] == "--node=real") return Invocation{words[0] == "demo", NodeKind::real};
  if (words[0] == "up" && words[1] == "--prometheus") return Invocation{.has_prometheus = true};
  return std::nullopt;
}

void carry_out(const Invocation& invocation) {
  if (!invocation.is_demo) {
    plumb::demo::keep_cluster_up(invocation.node_kind, invocation.has_prometheus);
  } else if (invocation.node_kind == NodeKind::real) {
    plumb::demo::show_real_node_demo();
  } else {
    plumb::demo::show_demo();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto invocation = parse_invocation({argv + 1, argv + argc});
  if (!invocation) {
    const bool is_asked_for = argc == 2 && std::string_view{argv[1]} == "--help";
    std::fputs(usage, is_asked_for ? stdout : stderr);
    return is_asked_for ? 0 : 2;
  }
  plumb::sandbox::interrupt_waits_on_signals();
  try {
    carry_out(*invocation);
    return 0;
  } catch (const plumb::sandbox::Interrupted& interruption) {
    std::fputs("\nStopped. Nothing is left running.\n", stderr);
    return invocation->is_demo ? 128 + interruption.signal : 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "plumb-sandbox: %s\n", failure.what());
    return 1;
  }
}
