#include "tests/e2e/disruption/steps.hpp"

#include <algorithm>

#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {
namespace {

void set_readiness(const Scenario& it, const Pod& pod, bool is_ready) {
  Document change;
  // It is counted from the container's start, so a restart still makes the pod unready for a while.
  change["metadata"]["annotations"][sandbox::ready_after_annotation] = is_ready ? "3s" : "1h";
  it.admin().patch(kinds::pod.path(pod.meta.key), change);
  wait_until(fmt::format("{} is {}Ready", pod.meta.key, is_ready ? "" : "not "), [&] {
    const auto seen = it.cluster().pods.find(pod.meta.key);
    return !seen || seen->meta.uid != pod.meta.uid || seen->is_ready() == is_ready;
  });
}

std::string reason_held(const Scenario& it) {
  for (const auto& condition : field(it.vpa(), "/status/conditions")) {
    if (condition["type"] == "UpdateHeld" && condition["status"] == "True")
      return condition["reason"];
  }
  return {};
}

}  // namespace

Pods deploy_with(const Scenario& it, Workload workload, std::string_view owner_spec,
                 OnResize on_resize) {
  if (workload.kind == &kinds::daemon_set) {
    for (int node = 0; node < workload.replicas; ++node) add_pool_node(it, "8Gi");
    workload.spec = in_own_pool(it);
  }
  auto object = workload_object(workload);
  object["spec"].update(members(owner_spec));
  if (on_resize == OnResize::restart) {
    object["spec"]["template"]["spec"]["containers"][0].update(members(
        R"("resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}])"));
  }
  it.create(*workload.kind, object);
  return it.await_pods(workload, "exists", [](const Pod&) { return true; });
}

void advise_growth(const Scenario& it, const Workload& workload, const std::string& mode) {
  it.autoscale(workload, {.mode = mode, .recommender = "nobody"}, {{advised_size}});
}

void change_mode(const Scenario& it, const std::string& mode) {
  it.admin().patch(it.path(kinds::vpa), {{"spec", {{"updatePolicy", {{"updateMode", mode}}}}}});
}

void allow_unavailable(const Scenario& it, const Workload& workload, int pods) {
  const auto path = it.path(kinds::disruption_budget, "guardian");
  Document budget{{"metadata", {{"name", "guardian"}}}, {"spec", {{"maxUnavailable", pods}}}};
  budget["spec"]["selector"]["matchLabels"]["app"] = workload.name;
  const auto stored = it.admin().find(path) ? it.admin().patch(path, budget)
                                            : it.create(kinds::disruption_budget, budget);
  wait_until("the budget has counted the pods", [&] {
    const auto status = it.admin().get(path)["status"];
    return field(status, "/observedGeneration") == stored["metadata"]["generation"] &&
           field(status, "/expectedPods") == workload.replicas;
  });
}

void fail_readiness_probe(const Scenario& it, const Pod& pod) { set_readiness(it, pod, false); }
void pass_readiness_probe(const Scenario& it, const Pod& pod) { set_readiness(it, pod, true); }

std::vector<AuditEntry> disruptions_in(const Scenario& it) {
  auto found = it.evictions();
  std::ranges::copy_if(it.attempts("pods/resize"), std::back_inserter(found),
                       &AuditEntry::succeeded);
  std::ranges::sort(found, {}, &AuditEntry::received);
  return found;
}

void expect_held(const Scenario& it, const std::vector<std::string>& reasons, std::size_t unheld) {
  const auto expect_no_more = [&] {
    const auto done = disruptions_in(it).size();
    expect(done <= unheld, "{} pods were evicted or resized, where {} may be", done, unheld);
  };
  std::string reason;
  wait_until(fmt::format("the VPA is held for {}", fmt::join(reasons, " or ")), [&] {
    reason = reason_held(it);
    expect_no_more();
    return std::ranges::count(reasons, reason) > 0;
  });
  await_hold(it, {reason});
  expect_no_more();
}

void expect_held_by_event(const Scenario& it, std::string_view reason) {
  wait_until(fmt::format("the VPA has the event {}", reason), [&] {
    const bool is_told = !vpa_events(it, reason).empty();
    expect_equal("evictions and resizes", disruptions_in(it).size(), 0);
    return is_told;
  });
}

void expect_at_most(const Scenario& it, std::size_t most, Duration span) {
  const auto all = disruptions_in(it);
  for (auto last = most; last < all.size(); ++last) {
    const auto took = all[last].received - all[last - most].received;
    expect(took >= span, "{} pods went within {:.1f} s, and all {} within {:.1f} s", most + 1,
           to_seconds(took), all.size(), to_seconds(all.back().received - all.front().received));
  }
}

}  // namespace plumb::e2e
