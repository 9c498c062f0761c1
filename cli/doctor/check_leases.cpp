#include <set>

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli::doctor {
namespace {

/// Nothing if there is no such Lease.
ApiResult<std::optional<SeenLease>> read_lease(Api& api, const kube::ObjectKey& key) {
  const auto body = api.get(kube::kinds::lease, key);
  if (!body && body.error().response.is_not_found()) return std::nullopt;
  if (!body) return tl::unexpected(body.error());
  auto lease = kube::decode(*body, decode_seen_lease);
  if (!lease) return tl::unexpected(ApiError{lease.error()});
  return std::move(*lease);
}

std::string state_of(const kube::ObjectKey& key, const std::optional<SeenLease>& seen, Time now) {
  if (!seen) return fmt::format("the Lease {} does not exist", key);
  const auto age = human(now - seen->renewed());
  if (seen->lease.spec.holder.empty())
    return fmt::format("the Lease {} was released {} ago", key, age);
  return fmt::format("{} renewed the Lease {} {} ago", seen->lease.spec.holder, key, age);
}

Finding judge_election(const Component& component, Time now, Api& api) {
  const auto name = component.command->name;
  const auto& election = component.settings().election;
  if (!election) {
    if (component.wanted_replicas <= 1 || component.settings().is_dry_run)
      return {Verdict::passed, fmt::format("plumb {} holds no election", name)};
    return {Verdict::failed,
            fmt::format("the {} replicas of {} all act at once, because they hold no election",
                        component.wanted_replicas, component.str()),
            "Set --leader-elect=true, or run one replica"};
  }
  const auto seen = read_lease(api, election->lease);
  if (!seen)
    return unchecked(fmt::format("the leader of plumb {} is not known", name), seen.error());
  const auto state = state_of(election->lease, *seen, now);
  if (!*seen || !(*seen)->is_held(now)) {
    return {Verdict::failed, fmt::format("plumb {} has no leader: {}", name, state),
            fmt::format("Check that a replica is running and may update that Lease, and read {}",
                        component.log_hint())};
  }
  if (const auto& renewer = (*seen)->renewer; !renewer.is_plumb()) {
    return {Verdict::warning,
            fmt::format("plumb {} stands by while the program {:?} leads: {}", name,
                        renewer.program, state),
            "Stop that program when Plumb is to take over"};
  }
  return {Verdict::passed, fmt::format("plumb {} has a leader: {}", name, state)};
}

Finding judge_heartbeat(const Component& component, Time now, Api& api) {
  const auto& key = component.settings().webhook_lease;
  const auto seen = read_lease(api, key);
  if (!seen) return unchecked("the webhook's Lease was not checked", seen.error());
  const auto state = state_of(key, *seen, now);
  const auto& settings = component.settings();
  const auto lasts = std::max(settings.webhook_lease_timeout,
                              settings.updater ? 0s : 2 * settings.webhook_lease_renewal);
  if (*seen && now < (*seen)->renewed() + lasts)
    return {Verdict::passed, "a webhook is running: " + state};
  return {Verdict::failed, "no webhook is renewing its Lease, so nothing is evicted: " + state,
          fmt::format("Run the webhook with a valid certificate and NAMESPACE={}, and read {}",
                      key.ns, component.log_hint())};
}

bool depends_on_heartbeat(const Settings& settings) {
  return settings.webhook || (settings.updater && settings.updater->needs_webhook_lease);
}

}  // namespace

Findings check_leases(const ClusterState& cluster, Api& api) {
  if (cluster.components.empty()) return {no_installation()};
  Findings findings;
  std::set<kube::ObjectKey> heartbeats;
  for (const auto& component : cluster.components) {
    const auto& settings = component.settings();
    if (settings.recommender || settings.updater)
      findings.push_back(judge_election(component, cluster.now, api));
    if (depends_on_heartbeat(settings) && !settings.is_dry_run &&
        heartbeats.insert(settings.webhook_lease).second) {
      findings.push_back(judge_heartbeat(component, cluster.now, api));
    }
  }
  return findings;
}

}  // namespace plumb::cli::doctor
