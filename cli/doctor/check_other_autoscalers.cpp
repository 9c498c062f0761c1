// Checks whether another autoscaler works on the same VPAs. One that a cloud provider runs has no
// visible Deployment, so this also checks Leases, webhooks and the field managers of statuses.

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"

namespace plumb::cli::doctor {
namespace {

/// A recommender changes a bound every few minutes.
constexpr Duration write_is_recent_for = 10min;

constexpr std::string_view remedy_for_overlap =
    "Stop the other autoscaler, or give Plumb --vpa-object-namespaces and the other one "
    "--ignored-vpa-object-namespaces";

bool recommends(const Component& component, const kube::Vpa& vpa) {
  const auto& settings = component.settings();
  return settings.recommender && !settings.is_dry_run && settings.scope.covers(vpa.meta.key.ns) &&
         settings.scope.recommends_for(vpa);
}

bool applies(const Component& component, const kube::Vpa& vpa) {
  const auto& settings = component.settings();
  return !settings.is_dry_run && settings.scope.covers(vpa.meta.key.ns) &&
         settings.scope.applies(vpa);
}

bool updates(const Component& component, const kube::Vpa& vpa) {
  return component.settings().updater && applies(component, vpa);
}

std::optional<kube::ObjectKey> lease_key_of(const Component& component) {
  const auto& election = component.settings().election;
  return election ? std::optional{election->lease} : std::nullopt;
}

class AutoscalerSearch {
 public:
  explicit AutoscalerSearch(const ClusterState& cluster) : cluster_(cluster) {
    for (const auto* const part : {&cluster.components, &cluster.others}) {
      for (const auto& component : *part) all_components_.push_back(&component);
    }
  }

  Findings run() && {
    for (std::size_t index = 0; index < cluster_.components.size(); ++index) {
      for (const auto* const other : std::span{all_components_}.subspan(index + 1))
        compare(cluster_.components[index], *other);
    }
    check_statuses();
    if (cluster_.leases) {
      for (const auto& lease : *cluster_.leases) check(lease);
    }
    if (cluster_.webhooks) {
      for (const auto& webhook : *cluster_.webhooks) check(webhook);
    }
    return std::move(findings_);
  }

 private:
  /// `2 VPAs, such as shop/web`; nothing if none passes the test.
  std::optional<std::string> vpas_where(const std::function<bool(const SeenVpa&)>& test) const {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(*cluster_.vpas, test));
    if (count == 0) return std::nullopt;
    return fmt::format("{}, such as {}", counted(count, "VPA"),
                       std::ranges::find_if(*cluster_.vpas, test)->vpa.meta.key);
  }

  bool is_ours(const kube::Vpa& vpa, bool (*handles)(const Component&, const kube::Vpa&)) const {
    return std::ranges::any_of(cluster_.components,
                               [&](const Component& ours) { return handles(ours, vpa); });
  }

  void compare(const Component& ours, const Component& other) {
    const bool is_stopped =
        other.source == Component::Source::deployment && other.wanted_replicas == 0;
    const bool share_a_lease = lease_key_of(ours) && lease_key_of(ours) == lease_key_of(other);
    if (is_stopped || share_a_lease) return;
    const auto shared = vpas_where([&](const SeenVpa& one) {
      return (recommends(ours, one.vpa) && recommends(other, one.vpa)) ||
             (updates(ours, one.vpa) && updates(other, one.vpa));
    });
    if (!shared) return;
    findings_.push_back(
        {Verdict::failed,
         fmt::format("{} works on the same VPAs as {}: {}", other.str(), ours.str(), *shared),
         std::string{remedy_for_overlap}});
  }

  void check_statuses() {
    std::optional<FieldManager> writer;
    const auto rewritten = vpas_where([&](const SeenVpa& one) {
      const bool is_foreign = !one.recommender.is_plumb() &&
                              one.recommender.at > cluster_.now - write_is_recent_for &&
                              is_ours(one.vpa, recommends);
      if (is_foreign && !writer) writer = one.recommender;
      return is_foreign;
    });
    if (!rewritten) return;
    findings_.push_back(
        {Verdict::failed,
         fmt::format("the program {:?} has written the recommendation of {}, {} ago",
                     writer->program, *rewritten, human(cluster_.now - writer->at)),
         fmt::format("{}. Turn off a cloud provider's autoscaler in the cluster's settings. If you "
                     "have just stopped it, this check passes within {}",
                     remedy_for_overlap, human(write_is_recent_for))});
  }

  /// An unknown holder may serve other namespaces than Plumb. So this is only a warning, unless
  /// Plumb serves all namespaces.
  void check(const SeenLease& seen) {
    const bool is_explained = std::ranges::any_of(
        all_components_, [&](const Component* one) { return lease_key_of(*one) == seen.key(); });
    const auto name = seen.key().name.view();
    if (is_explained || name == "vpa-admission-controller" || !seen.is_held(cluster_.now)) return;
    for (const auto& ours : cluster_.components) {
      const auto& settings = ours.settings();
      const bool has_same_role = (settings.recommender && name != "vpa-updater") ||
                                 (settings.updater && !name.starts_with("vpa-recommender"));
      if (!has_same_role || settings.is_dry_run || settings.scope.is_self_contained) continue;
      findings_.push_back(
          {covers_everything(settings.scope) ? Verdict::failed : Verdict::warning,
           fmt::format("another autoscaler is running: {}, of the program {:?}, holds the Lease {}",
                       seen.lease.spec.holder, seen.renewer.program, seen.key()),
           std::string{remedy_for_overlap}});
      return;
    }
  }

  static bool covers_everything(const sizing::Scope& scope) {
    return scope.only_namespace.empty() && scope.listed_namespaces.empty() &&
           scope.ignored_namespaces.empty();
  }

  void check(const VpaWebhook& theirs) {
    // `compare` handles other installations of Plumb, because it knows their flags.
    const auto is_owned = [&](const Component* one) {
      return one->is_plumb && cluster_.webhook_of(*one) == &theirs;
    };
    if (theirs.manager.is_plumb() || !theirs.has_rule_for_pods ||
        std::ranges::any_of(all_components_, is_owned))
      return;
    const auto shared = vpas_where([&](const SeenVpa& one) {
      return theirs.covers(one.vpa.meta.key.ns) &&
             is_ours(one.vpa, [](const Component& ours, const kube::Vpa& vpa) {
               return ours.settings().webhook && applies(ours, vpa);
             });
    });
    if (!shared) return;
    findings_.push_back(
        {Verdict::failed,
         fmt::format("the webhook configuration {} also sizes the pods of {}", theirs.name,
                     *shared),
         fmt::format(
             "Exclude Plumb's namespaces from it. If its webhook is gone, run: kubectl delete "
             "mutatingwebhookconfiguration {}",
             theirs.name)});
  }

  const ClusterState& cluster_;
  /// The installation's own components first.
  std::vector<const Component*> all_components_;
  Findings findings_;
};

}  // namespace

Findings check_other_autoscalers(const ClusterState& cluster, Api&) {
  if (cluster.components.empty()) return {no_installation()};
  if (!cluster.vpas && cluster.vpas.error().response.is_not_found())
    return {{Verdict::skipped, "there are no VPAs to compete for"}};
  if (!cluster.vpas)
    return {unchecked("other autoscalers were not looked for", cluster.vpas.error())};

  auto findings = AutoscalerSearch{cluster}.run();
  if (cluster.deployments_unread)
    findings.push_back(unchecked("other autoscalers' Deployments were not looked for",
                                 *cluster.deployments_unread));
  if (!cluster.leases)
    findings.push_back(
        unchecked("other autoscalers' Leases were not looked for", cluster.leases.error()));
  if (!cluster.webhooks)
    findings.push_back(
        unchecked("other autoscalers' webhooks were not looked for", cluster.webhooks.error()));
  if (findings.empty()) return {{Verdict::passed, "no other autoscaler works on Plumb's VPAs"}};
  return findings;
}

}  // namespace plumb::cli::doctor
