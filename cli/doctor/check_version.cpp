#include "cli/doctor/checks.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr kube::Release oldest_supported{29};

std::vector<kube::ObjectKey> vpas_that_need_resizing(const ClusterState& cluster) {
  std::vector<kube::ObjectKey> found;
  if (!cluster.vpas) return found;
  for (const auto& [vpa, recommender] : *cluster.vpas) {
    if (resizes_pods(vpa.spec.mode()) || vpa.spec.has_boost()) found.push_back(vpa.meta.key);
  }
  return found;
}

}  // namespace

Findings check_version(const ClusterState& cluster, Api& api) {
  const auto server = api.read_features();
  if (!server.release) return {{Verdict::skipped, "the API server does not report its version"}};
  const auto name = "Kubernetes " + server.release->str();
  if (server.release < oldest_supported) {
    return {{Verdict::warning,
             fmt::format("{} is older than {}, the oldest that Plumb supports", name,
                         oldest_supported.str()),
             "Upgrade the cluster"}};
  }
  if (server.resizes) {
    return {
        {Verdict::passed,
         fmt::format("{} resizes pods in place{}", name,
                     server.resizes_pod_level() ? "" : ", unless they have pod-level resources")}};
  }
  const auto lack = fmt::format(
      "{} cannot resize pods in place: mode InPlaceOrRecreate evicts, mode InPlace sizes only new "
      "pods, and no pod gets a startup boost",
      name);
  const auto affected = vpas_that_need_resizing(cluster);
  if (affected.empty()) return {{Verdict::passed, lack}};
  return {{Verdict::warning,
           fmt::format("{}. That affects the VPA {}{}", lack, affected.front(),
                       affected.size() > 1 ? fmt::format(" and {} more", affected.size() - 1) : ""),
           "Upgrade to Kubernetes 1.33 or later, or use mode Recreate without a startupBoost"}};
}

}  // namespace plumb::cli::doctor
