#pragma once

#include <string>

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

/// A real Prometheus, which is ready once it has been made.
class Prometheus {
 public:
  /// `past` is in the OpenMetrics format, and `configuration` is that of prometheus.yml. Either may
  /// be empty.
  Prometheus(const Scenario& it, const std::string& past, const std::string& configuration = {});

  std::string url() const { return "http://" + port_.address(); }

 private:
  sandbox::Port port_;
  sandbox::Process server_;
};

}  // namespace plumb::e2e
