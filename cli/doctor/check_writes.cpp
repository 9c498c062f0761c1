// Quotes the refusals that Plumb has put into the statuses of VPAs. A dry run by the caller would
// not do, since a policy may refuse Plumb's user alone.

#include <map>

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/update/hold.hpp"

namespace plumb::cli::doctor {
namespace {

/// Empty unless the condition tells of a failed write.
std::string_view failed_writes_in(const kube::Condition& condition) {
  if (condition.status != "True") return "";
  if (sizing::has_type(condition, "CheckpointNotSaved")) return "checkpoints";
  if (!sizing::has_type(condition, "UpdateHeld")) return "";
  if (condition.reason == sizing::holds::RequestFailed::reason) return "evictions or resizes";
  // A resize that would change the QoS class is never sent.
  const bool was_sent = condition.message.view().find("would refuse") == std::string_view::npos;
  return condition.reason == sizing::holds::ResizeRefused::reason && was_sent ? "resizes" : "";
}

struct FailedWrites {
  std::size_t vpas = 0;
  kube::ObjectKey example;
  std::string refusal;
};

}  // namespace

Findings check_writes(const ClusterState& cluster, Api&) {
  if (!cluster.vpas) return {unchecked("failed writes were not looked for", cluster.vpas.error())};
  std::map<std::string_view, FailedWrites> by_kind;
  for (const auto& seen : *cluster.vpas) {
    const auto& key = seen.vpa.meta.key;
    const auto covers = [&](const Component& one) { return one.settings().scope.covers(key.ns); };
    if (!cluster.components.empty() && std::ranges::none_of(cluster.components, covers)) continue;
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
  Findings findings;
  for (const auto& [kind, failed] : by_kind) {
    findings.push_back(
        {Verdict::failed,
         fmt::format("{} fail for {}. For {}, {}", kind, counted(failed.vpas, "VPA"),
                     failed.example, failed.refusal),
         "If the message names an admission policy or a webhook, exempt Plumb's ServiceAccount "
         "from "
         "it. If the refusal is intended, set the VPA's updateMode to Initial or Off"});
  }
  if (findings.empty()) return {{Verdict::passed, "no VPA reports a write that keeps failing"}};
  return findings;
}

}  // namespace plumb::cli::doctor
