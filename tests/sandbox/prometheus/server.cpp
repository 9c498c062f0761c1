#include "tests/sandbox/prometheus/server.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

/// Stores the past, and gives the launch of a server that has it.
Launch prometheus_with(const std::string& past, const std::string& configuration,
                       std::vector<std::string> arguments, const Scratch& scratch,
                       const Port& port) {
  static std::atomic<int> started = 0;
  const auto name = fmt::format("prometheus-{}", ++started);
  const std::string data = scratch / name;
  if (!past.empty()) {
    run({.program = find_program("promtool"),
         .arguments = {"tsdb", "create-blocks-from", "openmetrics",
                       scratch.write(name + ".txt", past), data},
         .output = scratch / (name + "-promtool.log")});
  }
  // A sample may be older than the newest by half of a block.
  arguments.insert(arguments.end(),
                   {"--config.file=" + scratch.write(name + ".yaml", configuration).string(),
                    "--storage.tsdb.path=" + data, "--web.listen-address=" + port.address(),
                    "--web.enable-remote-write-receiver", "--storage.tsdb.min-block-duration=30d",
                    "--storage.tsdb.max-block-duration=30d"});
  return {.program = find_program("prometheus"),
          .arguments = std::move(arguments),
          .output = scratch / (name + ".log")};
}

}  // namespace

Prometheus::Prometheus(const Scratch& scratch, const std::string& past,
                       const std::string& configuration, std::vector<std::string> arguments)
    : server_(prometheus_with(past, configuration, std::move(arguments), scratch, port_)) {
  wait_until("Prometheus is ready", [&] {
    server_.expect_running();
    return client_.send({.path = "/-/ready"}).ok();
  });
}

}  // namespace plumb::sandbox
