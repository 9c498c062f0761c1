#pragma once

#include <atomic>
#include <memory>

#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/nodes.hpp"
#include "tests/sandbox/pod_mirror.hpp"
#include "tests/sandbox/real/real_metrics_server.hpp"

namespace plumb::sandbox {

/// What `external.metrics.k8s.io` offers. Items carry the labels `pod` and `container`.
inline constexpr PerResource<std::string_view> external_metric{"cpu_usage", "memory_usage"};

/// Serves the usage of running pods as `metrics.k8s.io` and `external.metrics.k8s.io`, through
/// the API server's aggregation layer. On the real node the program `metrics-server` serves the
/// first instead, if it is installed.
class MetricsServer {
 public:
  MetricsServer(const Scratch& scratch, const ControlPlane& control_plane, const PodMirror& pods,
                const Nodes& nodes);

  /// Both APIs are installed at first. Without them, requests for usage get 404.
  void install() const;
  void uninstall() const;

  /// While it is down, requests for usage get 503.
  void set_down(bool down);

  bool is_real() const { return real_.has_value(); }

 private:
  listeners::HttpResponse answer(std::string_view target) const;

  const Client& client_;
  const PodMirror& pods_;
  const Nodes& nodes_;
  std::atomic<bool> down_ = false;
  std::unique_ptr<listeners::HttpServer> server_;
  std::optional<RealMetricsServer> real_;
};

/// What either metrics API says of itself.
listeners::HttpResponse discovery_answer(std::string_view group);

/// The Service that `add_api_service` relies on.
void add_loopback_service(const Client& admin);

/// Has the API server pass version `v1beta1` of `group` on to a port of loopback.
void add_api_service(const Client& admin, std::string_view group, std::uint16_t port);

}  // namespace plumb::sandbox
