// Whether another autoscaler works on the same VPAs. One that a cloud provider runs shows no
// Deployment, so Leases, webhooks and the writers of statuses are looked at too.

#include "cli/common/human.hpp"
#include "cli/doctor/checks.hpp"

namespace plumb::cli::doctor {
namespace {

/// A recommender changes a bound every few minutes.
constexpr Duration write_is_recent_for = 10min;

constexpr std::string_view part_ways =
    "Stop it, or keep the two apart with --vpa-object-namespaces here and "
    "--ignored-vpa-object-namespaces there";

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

class RivalSearch {
 public:
  explicit RivalSearch(const Survey& survey) : survey_(survey) {
    for (const auto* const part : {&survey.components, &survey.others}) {
      for (const auto& component : *part) everyone_.push_back(&component);
    }
  }

  Findings run() && {
    for (std::size_t index = 0; index < survey_.components.size(); ++index) {
      for (const auto* const other : std::span{everyone_}.subspan(index + 1))
        compare(survey_.components[index], *other);
    }
    look_at_statuses();
    if (survey_.leases) {
      for (const auto& lease : *survey_.leases) look_at(lease);
    }
    if (survey_.registrations) {
      for (const auto& registration : *survey_.registrations) look_at(registration);
    }
    return std::move(findings_);
  }

 private:
  /// `2 VPAs, such as shop/web`; nothing if none passes the test.
  std::optional<std::string> vpas_where(const std::function<bool(const SeenVpa&)>& test) const {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(*survey_.vpas, test));
    if (count == 0) return std::nullopt;
    return fmt::format("{}, such as {}", counted(count, "VPA"),
                       std::ranges::find_if(*survey_.vpas, test)->vpa.meta.key);
  }

  bool is_ours(const kube::Vpa& vpa, bool (*handles)(const Component&, const kube::Vpa&)) const {
    return std::ranges::any_of(survey_.components,
                               [&](const Component& ours) { return handles(ours, vpa); });
  }

  void compare(const Component& ours, const Component& other) {
    const bool is_stopped =
        other.source == Component::Source::deployment && other.wanted_replicas == 0;
    const bool take_turns = lease_key_of(ours) && lease_key_of(ours) == lease_key_of(other);
    if (is_stopped || take_turns) return;
    const auto shared = vpas_where([&](const SeenVpa& one) {
      return (recommends(ours, one.vpa) && recommends(other, one.vpa)) ||
             (updates(ours, one.vpa) && updates(other, one.vpa));
    });
    if (!shared) return;
    findings_.push_back(
        {Verdict::failed,
         fmt::format("{} works on the same VPAs as {}: {}", other.str(), ours.str(), *shared),
         std::string{part_ways}});
  }

  void look_at_statuses() {
    std::optional<Writer> writer;
    const auto rewritten = vpas_where([&](const SeenVpa& one) {
      const bool is_foreign = !one.recommender.is_plumb() &&
                              one.recommender.at > survey_.now - write_is_recent_for &&
                              is_ours(one.vpa, recommends);
      if (is_foreign && !writer) writer = one.recommender;
      return is_foreign;
    });
    if (!rewritten) return;
    findings_.push_back(
        {Verdict::failed,
         fmt::format("the program {:?} has written the recommendation of {}, {} ago",
                     writer->program, *rewritten, human(survey_.now - writer->at)),
         fmt::format("{}. A cloud provider's is switched off in the cluster's settings. If it has "
                     "just been stopped, this passes within {}",
                     part_ways, human(write_is_recent_for))});
  }

  /// The namespaces that an unknown holder looks after are not known, so this is only a warning
  /// unless Plumb has them all.
  void look_at(const SeenLease& seen) {
    const bool is_explained = std::ranges::any_of(
        everyone_, [&](const Component* one) { return lease_key_of(*one) == seen.key(); });
    const auto name = seen.key().name.view();
    if (is_explained || name == "vpa-admission-controller" || !seen.is_held(survey_.now)) return;
    for (const auto& ours : survey_.components) {
      const auto& settings = ours.settings();
      const bool has_same_role = (settings.recommender && name != "vpa-updater") ||
                                 (settings.updater && !name.starts_with("vpa-recommender"));
      if (!has_same_role || settings.is_dry_run || settings.scope.is_self_contained) continue;
      findings_.push_back(
          {covers_everything(settings.scope) ? Verdict::failed : Verdict::warning,
           fmt::format("another autoscaler is at work: {}, of the program {:?}, holds the Lease {}",
                       seen.lease.spec.holder, seen.renewer.program, seen.key()),
           std::string{part_ways}});
      return;
    }
  }

  static bool covers_everything(const sizing::Scope& scope) {
    return scope.only_namespace.empty() && scope.listed_namespaces.empty() &&
           scope.ignored_namespaces.empty();
  }

  void look_at(const Registration& theirs) {
    // Installations of Plumb are told apart by their flags, which a configuration does not show.
    const auto is_owned = [&](const Component* one) {
      return one->is_plumb && survey_.registration_of(*one) == &theirs;
    };
    if (theirs.registrar.is_plumb() || !theirs.is_sent_pods ||
        std::ranges::any_of(everyone_, is_owned))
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
         fmt::format("Keep it out of Plumb's namespaces, or if its webhook is gone: kubectl delete "
                     "mutatingwebhookconfiguration {}",
                     theirs.name)});
  }

  const Survey& survey_;
  /// The installation's own components first.
  std::vector<const Component*> everyone_;
  Findings findings_;
};

}  // namespace

Findings check_rivals(const Survey& survey, Api&) {
  if (survey.components.empty()) return {no_installation()};
  if (!survey.vpas && survey.vpas.error().response.is_not_found())
    return {{Verdict::skipped, "there are no VPAs to compete for"}};
  if (!survey.vpas)
    return {unchecked("other autoscalers were not looked for", survey.vpas.error())};

  auto findings = RivalSearch{survey}.run();
  if (survey.deployments_unread)
    findings.push_back(
        unchecked("their Deployments were not looked for", *survey.deployments_unread));
  if (!survey.leases)
    findings.push_back(unchecked("their Leases were not looked for", survey.leases.error()));
  if (!survey.registrations)
    findings.push_back(
        unchecked("their webhooks were not looked for", survey.registrations.error()));
  if (findings.empty()) return {{Verdict::passed, "no other autoscaler works on Plumb's VPAs"}};
  return findings;
}

}  // namespace plumb::cli::doctor
