#include "tests/actors/model/disruption_budgets.hpp"

namespace plumb::model {
namespace {

Address address_of_budget(const Workload& workload) {
  return address_of(kube::kinds::disruption_budget, workload.name, workload.ns);
}

kube::Response refused_by_budget(const Workload& workload) {
  auto status = Document::parse(refusal(429).body);
  status["details"]["causes"][0] = {
      {"reason", "DisruptionBudget"},
      {"message", fmt::format("The disruption budget {} needs more healthy pods", workload.name)}};
  return {.status = 429, .body = status.dump()};
}

}  // namespace

DisruptionBudgets::DisruptionBudgets(const Timeline& time, Store& store, ApiServer& server,
                                     const Pods& pods)
    : time_(time), store_(store), pods_(pods) {
  server.charge_budget = [this](const Call& eviction) {
    return charge(pods_.all().at(eviction.address.name), eviction.is_dry_run());
  };
}

void DisruptionBudgets::publish(const Workload& workload) {
  if (!workload.min_available) return;
  const auto stored = store_.find(address_of_budget(workload));
  auto budget = stored ? stored->document : labelled(workload);
  budget["spec"]["selector"]["matchLabels"]["app"] = workload.name;
  budget["spec"]["minAvailable"] = *workload.min_available;
  store_.put(address_of_budget(workload), std::move(budget));
}

void DisruptionBudgets::reconcile(const Workload& workload) {
  if (!workload.min_available) return;
  const auto pods = pods_.of(workload);
  const auto healthy = static_cast<int>(std::ranges::count_if(
      pods, [](const Pod* pod) { return pod->is_ready && !pod->is_deleting; }));
  auto budget = store_.find(address_of_budget(workload))->document;
  budget["status"] = {{"observedGeneration", budget["metadata"]["generation"]},
                      {"expectedPods", pods.size()},
                      {"currentHealthy", healthy},
                      {"desiredHealthy", *workload.min_available},
                      {"disruptionsAllowed", std::max(0, healthy - *workload.min_available)}};
  store_.put(address_of_budget(workload), std::move(budget));
}

// As with the default `unhealthyPodEvictionPolicy`.
std::optional<kube::Response> DisruptionBudgets::charge(const Pod& pod, bool is_dry_run) {
  const auto stored = store_.find(address_of_budget(*pod.workload));
  if (!stored || pod.is_deleting || pod.is_unschedulable) return std::nullopt;
  auto budget = stored->document;
  auto& status = budget["status"];
  const bool is_met = status["currentHealthy"] >= status["desiredHealthy"];
  if (!pod.is_ready && is_met && status["desiredHealthy"] > 0) return std::nullopt;
  if (status["observedGeneration"] != budget["metadata"]["generation"] ||
      status["disruptionsAllowed"] == 0) {
    return refused_by_budget(*pod.workload);
  }
  if (is_dry_run) return std::nullopt;
  status["disruptionsAllowed"] = status["disruptionsAllowed"].get<int>() - 1;
  status["disruptedPods"][pod.name] = kube::format_time(time_.now());
  store_.put(stored->address, std::move(budget));
  return std::nullopt;
}

}  // namespace plumb::model
