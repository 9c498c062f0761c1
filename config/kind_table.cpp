#include "config/kind_table.hpp"

#include "kube/api/access_review.hpp"
#include "kube/api/keyring.hpp"

namespace plumb {
namespace {

/// A kind's row in the table. Each `when` says whether the settings call for that part.
struct KindRow {
  /// It covers the namespace of `--vpa-object-namespace`, or else the whole cluster.
  struct Watched {
    bool when = false;
    /// Empty if Plumb cannot start without the watch.
    std::string_view if_forbidden;
    /// If it has a name, only that object is watched.
    kube::ObjectKey only;
    std::string_view field_selector;
    bool lists = true;
    WhileFailing while_failing = WhileFailing::hold_updates;
    bool may_lack_crd = false;
  };

  struct InSnapshot {
    /// Empty if the commands do not list the kind.
    std::string if_unread;
    bool is_optional = false;
  };

  /// One `RbacRule` for each key in `where`.
  struct Requests {
    bool when = false;
    std::vector<std::string_view> verbs;
    std::vector<kube::ObjectKey> where;
    Necessity necessity = Necessity::required;
    std::string_view if_forbidden;
    std::string_view subresource;
    std::string_view manifest = "deploy/rbac";
  };

  const kube::Kind* kind = nullptr;
  Watched watch;
  InSnapshot snapshot;
  std::vector<Requests> requests;

  kube::ObjectKey watched_objects(const Settings& settings) const {
    if (!watch.only.name.empty()) return watch.only;
    return {kind->is_namespaced ? settings.scope.only_namespace : Name{}};
  }
};

constexpr kube::Kind any_custom_kind{"*", "*", "*", "*"};

std::string_view effect_without_nodes(const std::optional<RecommenderSettings>& recommender) {
  if (!recommender) return "cordons and taints are not noticed";
  if (!recommender->rules.caps_to_nodes) return "proportional rules cannot count nodes";
  return "recommendations are not capped to the size of the nodes, and proportional rules cannot "
         "count nodes";
}

std::string_view effect_without_namespaces(const Settings& settings) {
  if (!settings.applies_policies) return "an annotation on a namespace does not pause updates";
  if (!settings.updater) return "SizingPolicies have no effect";
  return "an annotation on a namespace does not pause updates, and SizingPolicies have no effect";
}

namespace {

KindRow checkpoint_row(const Settings& settings, const std::vector<kube::ObjectKey>& served) {
  using enum Necessity;
  const bool checkpoints = settings.uses_checkpoints();
  const bool only_sizes_are_saved = checkpoints && !settings.recommender->rules.saves_history;
  return {.kind = &kube::kinds::checkpoint,
          // A rollback is in the VPA's status too, so an old checkpoint can only delay a decrease.
          .watch = {.when = checkpoints,
                    .if_forbidden = only_sizes_are_saved ? "no pod is lowered" : "",
                    .while_failing = WhileFailing::carry_on},
          .snapshot = {"the usage history is unknown"},
          .requests = {{checkpoints && !settings.is_dry_run,
                        {"get", "create", "patch", "delete"},
                        served,
                        only_sizes_are_saved ? optional : required,
                        only_sizes_are_saved ? "no pod is lowered"
                                             : "checkpoints cannot be kept up to date"}}};
}

}  // namespace

std::vector<KindRow> kind_table(const Settings& settings) {
  namespace kinds = kube::kinds;
  using enum Necessity;
  using Keys = std::vector<kube::ObjectKey>;

  const auto& recommender = settings.recommender;
  const auto& updater = settings.updater;
  const auto& webhook = settings.webhook;
  const bool recommends = recommender.has_value();
  const bool plans = updater.has_value();
  const bool admits = webhook.has_value();
  const bool leads = recommends || plans;
  const bool writes = leads && !settings.is_dry_run;
  const bool updates = plans && writes;
  const bool enrols = settings.applies_policies;
  const bool elects = leads && settings.election;
  const bool external = recommends && recommender->external_metrics;
  const bool registers = admits && webhook->configuration;
  const bool makes_certificates = registers && webhook->own_certificates;
  const bool yields = admits && webhook->yields_to_other_installations();

  const auto& scope = settings.scope;
  const Keys anywhere(1);
  // Watches span the cluster even with a list of namespaces. Most other requests do not.
  const Keys watched{{scope.only_namespace}};
  Keys served = scope.listed_namespaces.empty() ? watched : Keys{};
  for (const auto& ns : scope.listed_namespaces) served.push_back({ns});
  const auto lease = elects ? settings.election->lease : kube::ObjectKey{};
  const auto& status_lease = settings.webhook_lease;
  const Keys configuration{{Name{}, registers ? webhook->configuration->name : Name{}}};
  const Keys secret{makes_certificates ? webhook->own_certificates->secret : kube::ObjectKey{}};

  // clang-format off
  std::vector<KindRow> table{
    {.kind = &kinds::vpa,
     .watch = {true},
     .snapshot = {"no VPA is known"},
     .requests = {
       {writes, {"get"}, watched, required, "a VPA cannot be read again before a write"},
       {writes, {"patch"}, served, recommends ? required : optional,
        recommends ? "recommendations are not published" : "holds are not shown in a VPA's status",
        "status"},
       {enrols, {"create", "patch", "delete"}, served, optional, "SizingPolicies get no VPAs"},
       // Both are dry runs.
       {updates && updater->checks_webhook, {"create"}, served, optional,
        "the webhook is not checked before an eviction"},
       {yields, {"create"}, anywhere, best_effort, "another installation is not checked"}}},
    {.kind = &kinds::pod,
     .watch = {leads},
     .snapshot = {"no pod is known"},
     .requests = {
       {updates, {"get"}, watched, required, "a pod cannot be read again before an update"},
       {updates, {"create"}, served, required, "pods cannot be evicted", "eviction"},
       {updates, {"patch"}, served, required, "pods cannot be resized in place", "resize"},
       {updates && settings.gates.cpu_startup_boost, {"patch"}, served, required,
        "a startup boost cannot be ended", "", "deploy/rbac/optional/startup-boost.yaml"},
       {updates, {"patch"}, served, best_effort, "resized pods are not annotated"}}},
    checkpoint_row(settings, served),
    {.kind = &kinds::sizing_policy,
     .watch = {.when = enrols, .if_forbidden = "SizingPolicies have no effect",
               .while_failing = WhileFailing::mark_incomplete, .may_lack_crd = true},
     .requests = {{enrols, {"patch"}, anywhere, optional, "SizingPolicies get no status", "status"}}},
    {.kind = &kinds::limit_range,
     .watch = {plans || admits},
     .snapshot = {"sizes are not fitted to LimitRanges"}},
    {.kind = &kinds::quota,
     .watch = {plans || admits, "new sizes are not checked against ResourceQuotas"},
     .snapshot = {"sizes are not checked against ResourceQuotas"}},
    {.kind = &kinds::hpa,
     .watch = {true, "HorizontalPodAutoscalers are not noticed, and a new size can upset their scaling"},
     .snapshot = {"HorizontalPodAutoscalers are left out", true}},
    {.kind = &kinds::name_space,
     .watch = {plans || enrols, effect_without_namespaces(settings),
               {Name{}, scope.only_namespace}},
     .snapshot = {"a paused namespace is not noticed", true}},
    {.kind = &kinds::system_namespace,
     .watch = {plans && !scope.only_namespace.empty() && scope.only_namespace != kube::system_namespace,
               "a pause of the whole cluster has no effect", {Name{}, Name{kube::system_namespace}}}},
    {.kind = &kinds::node,
     .watch = {leads, effect_without_nodes(recommender)},
     .snapshot = {"the sizes of nodes are left out", true}},
    {.kind = &kinds::disruption_budget,
     // While the budgets are unknown, the updater asks the API server with a dry-run eviction.
     .watch = {.when = recommends && plans,
               .if_forbidden = "resizes that restart a container go one at a time",
               .while_failing = WhileFailing::mark_incomplete}},
    {.kind = &kinds::config_map,
     .watch = {settings.looks_for_node_autoscaler(),
               "the cluster autoscaler is not detected unless you set --nodes-on-demand",
               {Name{kube::autoscaler_status_namespace}, Name{kube::autoscaler_status_name}}}},
    {.kind = &kinds::event,
     .watch = {.when = recommends,
               .if_forbidden = "pods evicted under memory pressure do not count as OOM kills",
               .field_selector = "reason=Evicted", .lists = false},
     .requests = {{writes, {"create", "patch"}, served, optional, "no events are recorded"}}},
    {.kind = &kinds::lease,
     // Upstream's roles may watch their own Lease by name, but not list it.
     .watch = {.when = elects,
               .if_forbidden = "a standby learns of a released Lease only at its next poll",
               .only = lease, .lists = false},
     .requests = {
       // RBAC cannot narrow `create` to a name.
       {elects, {"create"}, Keys{{lease.ns}}, required, "no replica can become the first leader"},
       {elects, {"get", "update"}, Keys{lease}, required, "no replica can lead"},
       {admits, {"create"}, Keys{{status_lease.ns}}, required,
        "the webhook cannot create its Lease"},
       {admits, {"get", "update"}, Keys{status_lease}, required,
        "the webhook cannot renew its Lease"},
       {updates && updater->needs_webhook_lease && !admits, {"get"}, Keys{status_lease}, required,
        "the updater cannot tell that the webhook is running"},
       {yields, {"get"}, anywhere, best_effort, "another installation's Lease is not checked"}}},
    {.kind = &kinds::pod_metrics,
     .requests = {
       {recommends && !external, {"list"}, watched, required, "usage cannot be read"},
       {updates, {"get"}, watched, optional, "a lower memory limit is not checked against usage"}}},
    {.kind = &kinds::external_metrics,
     .requests = {{external, {"list"}, served, required, "usage cannot be read"}}},
    // Plumb creates these two by a server-side apply, which names the object.
    {.kind = &kinds::webhook_configuration,
     .requests = {
       {registers, {"get", "create", "patch"}, configuration, required,
        "the webhook cannot be registered"},
       {makes_certificates, {"watch"}, configuration, optional,
        "a change to it is repaired later"}}},
    {.kind = &kinds::secret,
     .requests = {
       {makes_certificates, {"get", "create", "patch"}, secret, required,
        "the webhook has no certificate"},
       {makes_certificates, {"watch"}, secret, optional, "a change to it is repaired later"}}},
    {.kind = &kinds::own_access_review,
     .requests = {{updates, {"create"}, anywhere, best_effort, "resized pods are not annotated"}}},
    {.kind = &any_custom_kind,
     .requests = {
       {true, {"get"}, served, optional, "custom kinds cannot be targets", "scale"},
       {true, {"get"}, served, best_effort, "the owners of custom objects are not followed"}}},
  };
  for (const auto* kind : kinds::workloads) {
    table.push_back(
      {.kind = kind,
       .watch = {true},
       .snapshot = {fmt::format("the pods of {}s are not found", kind->name)},
       .requests = {{admits, {"get"}, watched, optional,
                     "the first pods of a new workload may not be sized"}}});
  }
  // clang-format on
  return table;
}

}  // namespace

std::string RbacRule::resource() const {
  return fmt::format("{}{}{}", kind->qualified_plural(), subresource.empty() ? "" : "/",
                     subresource);
}

std::vector<Watch> watches_for(const Settings& settings) {
  std::vector<Watch> watches;
  for (const auto& row : kind_table(settings)) {
    const auto& watch = row.watch;
    if (!watch.when) continue;
    const auto [ns, name] = row.watched_objects(settings);
    const auto selector =
        name.empty() ? std::string{watch.field_selector} : "metadata.name=" + name.str();
    watches.push_back({{row.kind, ns, selector, !watch.lists},
                       watch.if_forbidden,
                       watch.while_failing,
                       watch.may_lack_crd});
  }
  return watches;
}

std::vector<RbacRule> rbac_rules_for(const Settings& settings) {
  std::vector<RbacRule> rules;
  for (auto& row : kind_table(settings)) {
    const bool is_required = row.watch.if_forbidden.empty();
    KindRow::Requests watching{row.watch.when,
                               {"watch"},
                               {row.watched_objects(settings)},
                               is_required ? Necessity::required : Necessity::optional,
                               is_required ? "the caches cannot sync" : row.watch.if_forbidden};
    if (row.watch.lists) watching.verbs = {"list", "watch"};
    row.requests.insert(row.requests.begin(), std::move(watching));
    for (const auto& one : row.requests) {
      if (!one.when) continue;
      for (const auto& object : one.where) {
        rules.push_back({row.kind, one.subresource, one.verbs, object, one.necessity,
                         one.if_forbidden, one.manifest});
      }
    }
  }
  return rules;
}

std::vector<SnapshotKind> snapshot_kinds() {
  std::vector<SnapshotKind> listed;
  for (const auto& row : kind_table({})) {
    if (!row.snapshot.if_unread.empty())
      listed.push_back({row.kind, row.snapshot.if_unread, row.snapshot.is_optional});
  }
  return listed;
}

}  // namespace plumb
