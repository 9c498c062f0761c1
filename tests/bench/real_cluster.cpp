#include "tests/bench/cluster.hpp"
#include "tests/bench/etcd.hpp"
#include "tests/bench/original.hpp"
#include "tests/sandbox/metrics_server.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

RealCluster::RealCluster(sandbox::ControlPlane& control_plane, const Fleet& fleet, UsageFeed& usage)
    : control_plane_(control_plane),
      fleet_(fleet),
      metrics_server_(control_plane.authority().serve(
          [&usage](const listeners::HttpRequest& request, const listeners::Respond& respond) {
            if (request.target.starts_with(kinds::pod_metrics.path())) {
              respond({200, "application/json", usage.read()});
            } else if (request.target.starts_with("/apis/" + kinds::pod_metrics.api_version())) {
              respond(sandbox::discovery_answer(kinds::pod_metrics.group));
            } else {
              respond({.status = 404});
            }
          })) {
  sandbox::add_loopback_service(admin());
  sandbox::add_api_service(admin(), kinds::pod_metrics.group, metrics_server_->port());
  const auto& shape = fleet.shape();
  for (std::int64_t first = 0; first < shape.workloads(); first += shape.vpas_per_namespace) {
    admin().create("/api/v1/namespaces",
                   {{"metadata", {{"name", fleet.key(kinds::deployment, first).ns.view()}}}});
  }
  for (const auto* kind : Fleet::kinds) {
    if (kind == &kinds::vpa && shape.has_policy) {
      make_policy(admin());
    } else {
      write_all(*kind);
    }
  }
}

void RealCluster::reset() const {
  for (const auto& path : {kinds::sizing_policy.path(), kinds::webhook_configuration.path()})
    admin().remove(path);
  admin().send({.method = kube::Method::remove,
                .path = kinds::lease.path({Name{"kube-system"}, Name{"plumb"}})});
  for (const auto* kind : Fleet::kinds) write_all(*kind);
}

void RealCluster::write_all(const kube::Kind& kind) const {
  const auto count = fleet_.count(kind);
  if (count == 0) return;
  Etcd etcd{control_plane_.etcd_port()};
  for (std::int64_t index = 0; index < count; ++index) {
    etcd.put(kind, fleet_.key(kind, index), fleet_.object(kind, index, Encoding::stored));
  }
  etcd.flush();

  const auto last = kind.path(fleet_.key(kind, count - 1));
  const auto written = admin().get(last);
  sandbox::wait_until(
      fmt::format("the API server has all {} in its cache", kind.plural),
      [&] { return admin().find(last + "?resourceVersion=0") == std::optional{written}; }, 10min);
}

Cluster::Access RealCluster::admit(const std::string& account) {
  const auto identity = control_plane_.issue_identity(account);
  const auto name = fmt::format("{}-{}", account, ++admitted_);
  return {control_plane_.write_kubeconfig(name, identity, control_plane_.port()),
          identity.credential};
}

}  // namespace plumb::bench
