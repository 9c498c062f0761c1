#include "actors/updater/dry_run_actions.hpp"

#include "actors/telemetry/log.hpp"
#include "actors/tracing/causes.hpp"
#include "actors/updater/action_decisions.hpp"
#include "actors/updater/action_events.hpp"
#include "sizing/status/status.hpp"

namespace plumb::actors {

sizing::VpaViewPtr as_assumed(sizing::VpaView view, Time now) {
  auto vpa = *view.vpa;
  const auto& [recommendation, conditions, sizes] = *view.assumed;
  vpa.status = sizing::with_part(vpa.status,
                                 {.conditions = conditions, .recommendation = recommendation}, now);
  view.sizes = sizes;
  view.vpa = std::make_shared<const kube::Vpa>(std::move(vpa));
  return std::make_shared<const sizing::VpaView>(std::move(view));
}

std::vector<Name> announce_dry_run(const kube::Vpa& vpa, const sizing::Plan& plan,
                                   const std::vector<Name>& announced, Metrics& metrics) {
  std::vector<Name> pods;
  // Another updater's evictions can hold a pod for a while. It is not logged again afterwards.
  for (const auto& held : plan.held) {
    if (std::ranges::count(announced, held.pod->meta.uid) > 0) pods.push_back(held.pod->meta.uid);
  }
  for (const auto& action : plan.actions) {
    pods.push_back(action.pod->meta.uid);
    if (std::ranges::count(announced, pods.back()) > 0) continue;
    const bool evicts = action.method == sizing::UpdateMethod::eviction;
    metrics(metric::dry_run_actions, {{"action", evicts ? "evict" : "resize"}}).Increment();
    tracing::decided(evicts ? "WouldEvict" : "WouldResize", justify(vpa, action));
    log::info(evicts ? "would_evict" : "would_resize", {{"vpa", vpa.meta.key},
                                                        {"pod", action.pod->meta.key},
                                                        {"change", describe_changes(action)}});
  }
  return pods;
}

}  // namespace plumb::actors
