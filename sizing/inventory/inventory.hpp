#pragma once

#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kube/api/object.hpp"
#include "kube/api/usage.hpp"
#include "sizing/inventory/changed_targets.hpp"
#include "sizing/inventory/checkpoint_index.hpp"
#include "sizing/inventory/cluster_counter.hpp"
#include "sizing/inventory/hpa_index.hpp"
#include "sizing/inventory/namespace_workloads.hpp"
#include "sizing/inventory/node_load.hpp"
#include "sizing/inventory/owner_tree.hpp"
#include "sizing/inventory/pod_owners.hpp"
#include "sizing/inventory/scope.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/limits/quota_usage.hpp"
#include "sizing/settings/settings_resolver.hpp"

namespace plumb::sizing {

/// An owner in a namespace.
struct OwnerKey {
  Name ns;
  kube::ObjectRef ref;

  auto operator<=>(const OwnerKey&) const = default;
};

/// How much must be read of a custom owner.
enum class OwnerNeed : std::uint8_t { nothing, scale, scale_and_controller };

/// One read of the metrics, grouped by VPA or by workload.
struct AttributedUsage {
  std::unordered_map<kube::ObjectKey, std::vector<Sample>> by_vpa;
  /// Every workload without a VPA, even those with no sample this time.
  std::map<OwnerKey, std::vector<Sample>> unclaimed;
};

/// The cached objects that sizing needs. They are indexed so that a change refreshes only the views
/// of the VPAs that it affects.
class Inventory {
 public:
  /// The VPAs whose view has changed, each with the OOM kills that were seen meanwhile.
  using Changed = std::unordered_map<kube::ObjectKey, std::vector<Oom>>;

  /// What the webhook needs to size a new pod.
  struct Admission {
    kube::VpaPtr vpa;
    std::vector<kube::QuotaPtr> quotas;
    /// Under a quota: how many pods the owner wants and has. A terminating pod counts as present,
    /// because its replacement takes over its share of the quota.
    std::int64_t wanted_pods = 0;
    std::int64_t present_pods = 0;
    /// Another pod of the VPA, perhaps a deleted one. It shows what other webhooks will inject.
    kube::PodPtr sibling;
    /// Without a VPA: an ancestor that is too new for the cache, and whose owner might have one.
    std::optional<kube::ObjectRef> unknown_owner;
    /// For the rules for decreases. It has pods only if a trial, a window, a pause or a missing
    /// record needs them.
    VpaView view;
    /// Null for a custom owner.
    kube::WorkloadPtr owner;
    bool knows_quotas = false;
  };

  /// What SizingPolicies must look at again.
  struct PolicyChanges {
    bool policies = false;
    std::unordered_set<Name> namespaces;
  };

  Inventory(Scope scope, const VpaFlags& flags) : scope_(std::move(scope)), settings_(flags) {}

  void apply(const kube::Kind& kind, const kube::Change& change);

  /// The same, and also returns the VPAs that this one change affected.
  Changed apply_and_get_changed(const kube::Kind& kind, const kube::Change& change);

  /// After a complete list: a deletion for each stored object of the kind that was not listed.
  std::vector<kube::Change> missing_from(const kube::Kind& kind,
                                         std::span<const kube::ObjectKey> listed) const;

  /// Whether all objects of the kind have been applied. Until then, the number of nodes or pods is
  /// unknown, and so is whether a PodDisruptionBudget covers a pod.
  void set_complete(const kube::Kind& kind, bool is_complete);
  bool is_complete(const kube::Kind& kind) const { return complete_kinds_.contains(&kind); }

  void set_server(const kube::ServerFeatures& server);
  void set_reading(const OwnerKey& owner, kube::CustomOwner reading);

  /// For a dry run: what the VPA's view should carry beside its real status.
  void assume(const kube::ObjectKey& vpa, Assumed assumed);

  /// The room on nodes, and counts that no rule uses, change too often for views to follow each
  /// change. So call this before each read of usage is handed out.
  void refresh_views();

  Changed take_changed();

  std::vector<kube::ObjectKey> vpa_keys() const;
  ClusterSize cluster_size() const { return cluster_counter_.size(); }

  /// Null if there is no such VPA.
  VpaViewPtr view(const kube::ObjectKey& vpa) const;

  /// Whether the owner is known to have that UID. A custom owner may be unreadable, so the UID in
  /// its pods' ownerReferences counts too.
  bool has_owner(const OwnerKey& key, const Name& uid) const;

  /// Without `now`, a pause that has ended counts too.
  Admission admission_for(const Name& ns, const kube::ObjectRef& owner, Time now = {}) const;

  /// Quotas change with every pod in the namespace, so they are not part of a view. Each quota's
  /// `used` is raised to at least what the cached pods use.
  std::vector<kube::QuotaPtr> quotas_in(
      const Name& ns, QuotaUsage::Pods counted = QuotaUsage::Pods::also_terminating) const;

  /// The PodDisruptionBudgets that select the pod; nothing if they are not known. Like quotas,
  /// they are not part of a view.
  std::optional<std::vector<kube::DisruptionBudgetPtr>> budgets_over(const kube::Pod& pod) const;
  std::vector<kube::PodPtr> pods_under(const kube::DisruptionBudget& budget) const;

  std::optional<OwnNode> own_node_of(const kube::Pod& pod) const { return nodes_.own_node_of(pod); }

  /// Nothing if no node is known. Like quotas, it changes with every pod and is in no view.
  std::optional<FreeRoom> free_room(const RoomQuery& query) const;

  /// Whether Karpenter or the cluster autoscaler is running.
  bool has_node_autoscaler() const { return autoscaler_status_ || nodes_.has_karpenter_nodes(); }

  /// Null if there is none. Each is valid until the next change.
  const kube::Pod* find_pod(const kube::ObjectKey& key) const;
  const kube::Node* find_node(const Name& name) const;

  /// The custom owners that should be read from now on, for as long as `need_of` says so.
  std::vector<OwnerKey> take_new_custom_owners();
  OwnerNeed need_of(const OwnerKey& custom_owner) const;

  /// The workloads at or below the VPA's target under which unclaimed usage is kept.
  std::vector<OwnerKey> roots_of(const kube::ObjectKey& vpa) const;

  PodOwners owners_in(const Name& ns) const;

  /// What owns pods in the namespace or could, and has no VPA on or above it. A ReplicaSet
  /// counts as its controller, and a Job as its CronJob.
  std::vector<kube::ObjectRef> workloads_without_vpa(const Name& name) const;

  /// Samples of unknown pods and containers are dropped.
  AttributedUsage attribute(std::span<const kube::ContainerUsage> usage, bool with_unclaimed) const;

  /// The checkpoints of VPAs that do not exist.
  std::vector<kube::CheckpointPtr> orphaned_checkpoints() const;

  PolicyChanges take_policy_changes() { return std::exchange(policy_changes_, {}); }
  std::vector<kube::SizingPolicyPtr> policies() const;
  std::vector<Name> namespace_names() const;
  NamespaceWorkloads workloads_in(const Name& name) const;

  const Scope& scope() const { return scope_; }
  const VpaFlags& flags() const { return settings_.flags(); }

 private:
  template <class Pointer>
  using ByName = std::unordered_map<Name, Pointer>;

  struct Namespace {
    Name name;
    ByName<kube::PodPtr> pods;
    ByName<kube::VpaPtr> vpas;
    ChangedTargets changed_targets;
    CheckpointIndex checkpoints;
    ByName<kube::LimitRangePtr> limit_ranges;
    ByName<kube::QuotaPtr> quotas;
    /// Only while there are quotas.
    QuotaUsage quota_usage;
    ByName<kube::DisruptionBudgetPtr> budgets;
    HpaIndex hpas;
    ByName<std::shared_ptr<const Assumed>> assumed;
    kube::NamespacePtr object;
    std::shared_ptr<const NamespaceLimits> limits = std::make_shared<const NamespaceLimits>();
    OwnerTree tree;

    /// Every collection of objects. `empty` and `missing_from` know only those listed here.
    auto by_name() const {
      return std::tie(pods, vpas, checkpoints.all(), limit_ranges, quotas, budgets, hpas.all());
    }
    bool empty() const;
    kube::PausePtr pause() const { return object ? object->pause : nullptr; }
  };

  /// Every type in `kube::Object` needs an overload of `store` or of `set`. The template finds the
  /// object's namespace and calls `set`. A null object is one that has been deleted.
  template <class Pointer>
  void store(const kube::Kind& kind, const kube::ObjectKey& key, const Pointer& object);
  void store(const kube::Kind& kind, const kube::ObjectKey& key, const kube::NodePtr& node);
  void store(const kube::Kind& kind, const kube::ObjectKey& key, const kube::ConfigMapPtr& status);
  void store(const kube::Kind& kind, const kube::ObjectKey& key,
             const kube::SizingPolicyPtr& policy);
  /// Only the elector uses Leases.
  static void store(const kube::Kind&, const kube::ObjectKey&, const kube::LeasePtr&) {}
  void set(Namespace& ns, const Name& name, kube::PodPtr pod);
  void set(Namespace& ns, const Name& name, kube::VpaPtr vpa);
  void set(Namespace& ns, const Name& name, const kube::CheckpointPtr& checkpoint);
  void set(Namespace& ns, const Name& name, const kube::LimitRangePtr& range);
  static void set(Namespace& ns, const Name& name, const kube::QuotaPtr& quota);
  static void set(Namespace& ns, const Name& name, const kube::DisruptionBudgetPtr& budget);
  void set(Namespace& ns, const Name& name, const kube::HpaPtr& hpa);
  void set(Namespace& ns, const Name& name, const kube::NamespacePtr& object);
  void set(Namespace& ns, const Name& name, const kube::PressureEvictionPtr& event);
  void set(Namespace& ns, const kube::ObjectRef& ref, const kube::WorkloadPtr& workload);
  void set_cluster_pause(const kube::PausePtr& pause);
  void replace_vpa(Namespace& ns, const Name& name, const kube::VpaPtr& vpa);
  void collect_custom_owners(Namespace& ns);

  void touch_matches(const Namespace& ns, const kube::Pod& pod, std::span<const Oom> ooms = {});
  void touch_all(const Namespace& ns);
  void touch_above(const Namespace& ns, const kube::ObjectRef& ref);
  void touch_below(const Namespace& ns, const kube::ObjectRef& ref);

  const Namespace* find(const Name& ns) const;
  kube::VpaPtr find_vpa(const kube::ObjectKey& key) const;
  void attribute_pod(std::span<const kube::ContainerUsage> usage, bool with_unclaimed,
                     AttributedUsage& attributed) const;
  VpaView view_without_pods(const Namespace& ns, kube::VpaPtr vpa) const;
  static void describe_target(const Namespace& ns, VpaView& view);
  void describe_nodes_and_namespace(const Namespace& ns, VpaView& view) const;

  Scope scope_;
  SettingsResolver settings_;
  ByName<Namespace> namespaces_;
  NodePool nodes_;
  NodeLoad load_;
  kube::ConfigMapPtr autoscaler_status_;
  kube::PausePtr cluster_pause_;
  kube::ServerFeatures server_;
  std::set<const kube::Kind*> complete_kinds_;
  ByName<kube::SizingPolicyPtr> policies_;
  PolicyChanges policy_changes_;
  ClusterCounter cluster_counter_;
  Changed changed_;
  std::vector<OwnerKey> new_custom_owners_;
};

}  // namespace plumb::sizing
