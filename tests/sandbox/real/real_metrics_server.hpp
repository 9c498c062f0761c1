#pragma once

#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/relay.hpp"

namespace plumb::sandbox {

/// The program `metrics-server` on loopback, reading the real node's kubelet. It serves once
/// constructed.
class RealMetricsServer {
 public:
  RealMetricsServer(const Path& program, const Scratch& scratch, const ControlPlane& control_plane);

  /// For its APIService.
  const Port& port() const { return service_.port(); }

  void set_down(bool down) { service_.set_flow(down ? Relay::Flow::cut : Relay::Flow::open); }

 private:
  Port port_;
  Relay service_{{port_.number()}};
  Process process_;
};

}  // namespace plumb::sandbox
