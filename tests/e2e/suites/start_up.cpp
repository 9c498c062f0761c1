#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

struct RefusalRow {
  std::string name;
  sandbox::Flags flags;
  /// What the one line must name.
  std::string culprit;
};

void refuses_to_start(Scenario& it, const RefusalRow& row) {
  const auto& process = it.start({.flags = row.flags}).process();
  const int status = process.wait();
  expect(status > 0 && status < 126, "the exit status is {}", status);
  const auto lines = process.output();
  expect(lines.size() == 1 && lines.front().find(row.culprit) != std::string::npos,
         "there should be one line, and it should name {}", row.culprit);
}

void malformed_kubeconfig_is_named(Scenario& it) {
  const std::string file = it.cluster().scratch.write("malformed.kubeconfig", "clusters: [{");
  refuses_to_start(it, {.flags = {{"kubeconfig", file}}, .culprit = file});
}

/// Starts Plumb while something is missing, and expects it to say so and to carry on once `mend`
/// has run.
void recovers(Scenario& it, const std::vector<std::string>& words,
              const std::function<void()>& mend) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  const auto& replica = it.start({});
  try {
    await_complaint(replica, words);
  } catch (const Failure&) {
    mend();  // Later cases need it.
    throw;
  }
  mend();
  it.autoscale(web, {});
  it.await_requests(web, steady_target);
}

void recovers_from_missing_definitions(Scenario& it) {
  const auto& control_plane = it.cluster().control_plane;
  const auto definitions = sandbox::source_path("deploy/crds");
  control_plane.kubectl({"delete", "--filename", definitions});
  recovers(it, {"verticalpodautoscaler", "CRD"}, [&] { control_plane.apply({definitions}); });
}

void recovers_from_a_missing_metrics_api(Scenario& it) {
  it.cluster().metrics.uninstall();
  recovers(it, {"metrics.k8s.io", "metrics-server"}, [&] { it.cluster().metrics.install(); });
}

void recovers_from_a_missing_permission(Scenario& it) {
  it.admin().remove("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/plumb-reader");
  recovers(it, {"list", "deployments"}, [&] {
    it.cluster().control_plane.apply({sandbox::source_path("deploy/rbac/reader.yaml")});
  });
}

}  // namespace

void add_start_up_cases(Suite& suite) {
  suite.add_rows<RefusalRow>(
      {{"AnUnknownFlagIsNamed", {{"no-such-flag", "1"}}, "no-such-flag"},
       {"AMalformedValueIsNamed", {{"recommender-interval", "soon"}}, "recommender-interval"},
       {"APercentileAboveOneIsNamed", {{"target-cpu-percentile", "1.5"}}, "target-cpu-percentile"},
       {"ARenewDeadlineBeyondTheLeaseIsNamed",
        {{"leader-elect-renew-deadline", "1m"}},
        "leader-elect-renew-deadline"},
       {"AZeroBurstIsNamed",
        {{"eviction-rate-limit", "1"}, {"eviction-rate-burst", "0"}},
        "eviction-rate-burst"},
       {"AMissingKubeconfigIsNamed", {{"kubeconfig", "/no/such/file"}}, "/no/such/file"}},
      refuses_to_start);
  suite.add("AMalformedKubeconfigIsNamed", malformed_kubeconfig_is_named);
  suite.add("MissingCrdsAreReportedAndAwaited", recovers_from_missing_definitions);
  suite.add("AMissingMetricsApiIsReportedAndAwaited", recovers_from_a_missing_metrics_api);
  suite.add("AMissingPermissionIsReportedAndAwaited", recovers_from_a_missing_permission);
}

}  // namespace plumb::e2e
