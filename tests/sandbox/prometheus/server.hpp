#pragma once

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/port.hpp"
#include "tests/sandbox/process.hpp"

namespace plumb::sandbox {

/// A real Prometheus, which is ready once it has been made. It takes samples of the last two weeks
/// by remote write, in any order.
class Prometheus {
 public:
  /// `past` is in the OpenMetrics format, and `configuration` is that of prometheus.yml. Either may
  /// be empty.
  explicit Prometheus(const Scratch& scratch, const std::string& past = {},
                      const std::string& configuration = {},
                      std::vector<std::string> arguments = {});

  std::string url() const { return "http://" + port_.address(); }
  const Port& port() const { return port_; }
  const Client& client() const { return client_; }

 private:
  Port port_;
  Client client_{{.server = url()}};
  Process server_;
};

}  // namespace plumb::sandbox
