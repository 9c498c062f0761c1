#include "tests/e2e/harness/prometheus.hpp"

namespace plumb::e2e {
namespace {

/// Stores the past, and gives the launch of a server that has it.
sandbox::Launch prometheus_with(const std::string& past, const std::string& configuration,
                                const Scenario& it, const sandbox::Port& port) {
  const auto& scratch = it.cluster().scratch;
  const auto name = fmt::format("prometheus-{}", it.ns());
  const std::string data = scratch / name;
  if (!past.empty()) {
    sandbox::run({.program = sandbox::find_program("promtool"),
                  .arguments = {"tsdb", "create-blocks-from", "openmetrics",
                                scratch.write(name + ".txt", past), data},
                  .output = scratch / (name + "-promtool.log")});
  }
  return {.program = sandbox::find_program("prometheus"),
          .arguments = {"--config.file=" + scratch.write(name + ".yaml", configuration).string(),
                        "--storage.tsdb.path=" + data, "--web.listen-address=" + port.address()},
          .output = scratch / (name + ".log")};
}

}  // namespace

Prometheus::Prometheus(const Scenario& it, const std::string& past,
                       const std::string& configuration)
    : server_(prometheus_with(past, configuration, it, port_)) {
  const sandbox::Client client{{.server = url()}};
  wait_until("Prometheus is ready", [&] {
    server_.expect_running();
    return client.send({.path = "/-/ready"}).ok();
  });
}

}  // namespace plumb::e2e
