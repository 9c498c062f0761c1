// Quotes the refusals that Plumb has put into the statuses and events of VPAs. A dry run by the
// caller would not do, since a policy may refuse Plumb's user alone.

#include <map>

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "kube/base/json.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/update/action_text.hpp"

namespace plumb::cli::doctor {
namespace {

/// Empty unless the condition tells of a failed write.
std::string_view failed_writes_in(const kube::Condition& condition) {
  if (condition.status != "True") return "";
  if (sizing::has_type(condition, "CheckpointNotSaved")) return "checkpoints";
  if (!sizing::has_type(condition, "UpdateHeld") ||
      !sizing::tells_of_failed_write(condition.message.view())) {
    return "";
  }
  return condition.reason == sizing::holds::ResizeRefused::reason ? "resizes"
                                                                  : "evictions or resizes";
}

constexpr std::string_view how_to_allow_writes =
    "If the message names an admission policy or a webhook, exempt Plumb's ServiceAccount from it";
constexpr std::string_view how_to_stop_updates =
    ". If the refusal is intended, change the VPA's updateMode";

bool is_served(const ClusterState& cluster, const Name& ns) {
  const auto covers = [&](const Component& one) { return one.settings().scope.covers(ns); };
  return cluster.components.empty() || std::ranges::any_of(cluster.components, covers);
}

/// In mode InPlaceOrRecreate a refused resize leaves no hold, because the pod is evicted instead.
Findings find_evictions_after_refusals(const ClusterState& cluster, Api& api) {
  Findings latest;
  auto latest_at = cluster.now - 15min;
  const auto listed =
      api.list({&kube::kinds::event, {}, "reason=EvictedPod"}, [&](const kube::Json& event) {
        const auto at = event["lastTimestamp"].time();
        const kube::ObjectKey vpa{event["involvedObject"]["namespace"].name(),
                                  event["involvedObject"]["name"].name()};
        const auto message = event["message"].text();
        if (at < latest_at || !is_served(cluster, vpa.ns) ||
            !sizing::tells_of_failed_write(message))
          return;
        latest_at = *at;
        latest = {{Verdict::warning,
                   fmt::format("pods are evicted because their resizes fail. For {}, {} ago: {}",
                               vpa, human(cluster.now - *at), message),
                   fmt::format("{}{}", how_to_allow_writes, how_to_stop_updates)}};
      });
  if (listed) return latest;
  return {{Verdict::skipped,
           "evictions after refused resizes were not looked for: " + listed.error().message}};
}

struct FailedWrites {
  std::size_t vpas = 0;
  kube::ObjectKey example;
  std::string refusal;
};

}  // namespace

Findings check_writes(const ClusterState& cluster, Api& api) {
  if (!cluster.vpas) return {unchecked("failed writes were not looked for", cluster.vpas.error())};
  std::map<std::string_view, FailedWrites> by_kind;
  for (const auto& seen : *cluster.vpas) {
    const auto& key = seen.vpa.meta.key;
    if (!is_served(cluster, key.ns)) continue;
    for (const auto& condition : seen.vpa.status.conditions) {
      const auto kind = failed_writes_in(condition);
      if (kind.empty()) continue;
      auto& failed = by_kind[kind];
      if (failed.vpas++ == 0 || key.ns == cluster.hints.usual_namespace) {
        failed.example = key;
        failed.refusal = sizing::split_description(condition.message.view()).cause;
      }
    }
  }
  auto findings = find_evictions_after_refusals(cluster, api);
  for (const auto& [kind, failed] : by_kind) {
    findings.push_back({Verdict::failed,
                        fmt::format("{} fail for {}. For {}, {}", kind, counted(failed.vpas, "VPA"),
                                    failed.example, failed.refusal),
                        fmt::format("{}{}", how_to_allow_writes,
                                    kind == "checkpoints" ? "" : how_to_stop_updates)});
  }
  if (findings.empty()) return {{Verdict::passed, "no VPA reports a write that keeps failing"}};
  return findings;
}

}  // namespace plumb::cli::doctor
