// Checks that the VPAs have got their history from Prometheus.

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::cli::doctor {

Findings check_history(const ClusterState& cluster, Api&) {
  const bool reads_prometheus = std::ranges::any_of(cluster.components, [](const Component& one) {
    return one.settings().recommender && one.settings().recommender->prometheus;
  });
  if (!cluster.vpas) {
    if (!reads_prometheus) return {};
    return {unchecked("the history from Prometheus", cluster.vpas.error())};
  }
  std::vector<const kube::Vpa*> failed;
  bool has_import = false;
  for (const auto& [vpa, recommender] : *cluster.vpas) {
    if (sizing::find_condition(vpa.status, "HistoryNotImported")) failed.push_back(&vpa);
    has_import |= sizing::find_condition(vpa.status, "HistoryImported") != nullptr;
  }
  if (failed.empty()) {
    if (!reads_prometheus && !has_import) return {};
    return {{Verdict::passed, "no VPA lacks its history from Prometheus"}};
  }
  // A few workloads may be missing from a Prometheus that works.
  const bool is_all = failed.size() == cluster.vpas->size();
  const auto& first = *failed.front();
  return {{is_all ? Verdict::failed : Verdict::warning,
           fmt::format("{} got no history from Prometheus, or not all of it. For {}: {}",
                       counted(failed.size(), "VPA"), first.meta.key,
                       sizing::find_condition(first.status, "HistoryNotImported")->message),
           "Try the same Prometheus flags with plumb report, and correct the controller's. Plumb "
           "imports again when it restarts"}};
}

}  // namespace plumb::cli::doctor
