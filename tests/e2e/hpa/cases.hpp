#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

// Workloads under Kubernetes' own HPA controller, whose pods share a demand.
namespace plumb::e2e {

/// These hold for the single roles too.
void add_hpa_rule_cases(Suite& suite);
void add_hpa_twin_cases(Suite& suite);

/// Each pod also uses 500Mi.
inline std::string demand_of(std::string_view cpu) {
  return fmt::format("demand={},memory=500Mi", cpu);
}

inline Document utilization(int percent, std::string_view resource = "cpu") {
  return {{"type", "Resource"},
          {"resource",
           {{"name", resource},
            {"target", {{"type", "Utilization"}, {"averageUtilization", percent}}}}}};
}

/// It has the name of its workload.
inline Document hpa_object(const Workload& workload, const Document& metric, int most = 20) {
  return {{"metadata", {{"name", workload.name}}},
          {"spec",
           {{"scaleTargetRef", autoscaler_object(workload, {})["spec"]["targetRef"]},
            {"minReplicas", 2},
            {"maxReplicas", most},
            {"metrics", Document::array({metric})}}}};
}

inline const Autoscaler cpu_in_place{.mode = "InPlaceOrRecreate",
                                     .policy = R"("controlledResources": ["cpu"])"};

/// The usage begins once all pods are Ready. Otherwise the first one would show the whole demand.
inline Pods deploy_then_load(const Scenario& it, Workload workload) {
  const auto usage = std::exchange(workload.usage, "");
  auto pods = it.deploy(workload);
  it.set_usage(workload, usage);
  return pods;
}

inline void run_with_hpa(const Scenario& it, const Workload& workload, const Document& hpa,
                         const Autoscaler& autoscaler = cpu_in_place) {
  deploy_then_load(it, workload);
  it.create(kinds::hpa, hpa);
  it.autoscale(workload, autoscaler);
}

inline int replicas_of(const Scenario& it, const Workload& workload) {
  return field(it.admin().get(it.path(kinds::deployment, workload.name)), "/spec/replicas");
}

/// Waits until the first container of each pod has exactly these requests and limits.
inline Pods await_size(const Scenario& it, const Workload& workload, const Sizes& size) {
  return it.await_pods(
      workload, fmt::format("has {} {}", size.requests, size.limits), [&](const Pod& pod) {
        const auto& has = pod.containers.front().current();
        return has.requests == size_from(size.requests) && has.limits == size_from(size.limits);
      });
}

/// Waits until the HPA has seen the pods at that utilization, and expects it to keep them.
inline void expect_hpa_at_rest(const Scenario& it, const Workload& workload, int percent) {
  Document status;
  wait_until(fmt::format("the HPA sees a utilization of {}%", percent), [&] {
    status = field(it.admin().get(it.path(kinds::hpa, workload.name)), "/status");
    return field(status, "/currentMetrics/0/resource/current/averageUtilization") == percent;
  });
  expect_equal("the replicas that the HPA wants", status["desiredReplicas"], workload.replicas);
}

}  // namespace plumb::e2e
