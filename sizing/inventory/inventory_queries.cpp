// The inventory's queries.

#include "kube/api/pod_patch.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::sizing {
namespace {

std::optional<std::int64_t> pods_wanted_by(const OwnerTree::Owner& owner) {
  if (owner.workload) return owner.workload->wanted_pods;
  if (owner.reading && owner.reading->scale) return owner.reading->scale->replicas;
  return std::nullopt;
}

std::int64_t unfinished_pods_of(const OwnerTree& tree, const kube::ObjectRef& ref) {
  std::int64_t count = 0;
  for (const auto& [below_ref, below] : tree.descend(ref))
    count += std::ranges::count_if(below->pods, std::not_fn(&kube::Pod::has_finished));
  return count;
}

/// For the first pod of a rollout, this falls back to a pod of the previous ReplicaSet.
kube::PodPtr sibling_under(const OwnerTree& tree, const kube::ObjectRef& own,
                           const kube::Vpa& vpa) {
  if (auto pod = tree.find(own)->any_pod()) return pod;
  for (const auto& [ref, owner] : tree.descend(vpa.spec.target.value())) {
    if (auto pod = owner->any_pod()) return pod;
  }
  return nullptr;
}

std::vector<kube::PodPtr> pods_matching(const kube::Selector& selector,
                                        const std::unordered_map<Name, kube::PodPtr>& pods) {
  std::vector<kube::PodPtr> matching;
  for (const auto& [name, pod] : pods) {
    if (selector.matches(pod->labels)) matching.push_back(pod);
  }
  return matching;
}

/// `strimzi.io` for `kafka.strimzi.io`.
std::string_view domain_of(const kube::ObjectRef& ref) {
  const auto group = ref.group.view();
  return group.substr(group.rfind('.', group.rfind('.') - 1) + 1);
}

/// Names an unreadable custom owner that may link the target to its pods. If the target selects
/// pods, it must be an ancestor of one. Otherwise its API group must have the target's domain.
std::string unreadable_link(const OwnerTree& tree, const VpaView& view) {
  std::set<kube::ObjectRef> tops;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (pod.controller)
      tree.climb(*pod.controller, [&](const auto& ref, const auto&) { tops.insert(ref); });
  });
  for (const auto& ref : view.groups.empty() ? tree.custom_owners() : tops) {
    if (view.groups.empty() && domain_of(ref) != domain_of(*view.vpa->spec.target)) continue;
    const auto& owner = *tree.find(ref);
    if (owner.owns_nothing() || !owner.reading || owner.reading->unread_because.empty()) continue;
    return fmt::format("the owner of {} cannot be read: {}", ref, owner.reading->unread_because);
  }
  return "";
}

std::string problem_with(const OwnerTree& tree, const VpaView& view, bool acts) {
  const auto& ref = *view.vpa->spec.target;
  const auto& target = *tree.find(ref);
  const auto missing = [&] {
    return fmt::format("{} {}/{} does not exist", ref.kind, view.key().ns, ref.name);
  };
  if (kube::builtin_kind(ref)) return target.workload ? "" : missing();
  if (!target.owns_nothing() || !target.reading) return "";
  const auto& reading = *target.reading;
  if (reading.is_missing) return missing();
  // Its selector is enough for a recommendation.
  if (tree.selects(ref) && !acts) return "";
  if (const auto link = unreadable_link(tree, view); !link.empty())
    return fmt::format("{} is not known to own any pod, and {}", ref, link);
  if (tree.selects(ref) && view.pod_count() > 0)
    return fmt::format("{} selects pods that it does not own, so they are not sized", ref);
  if (reading.scale || reading.is_read) return "";
  return fmt::format("{} owns no pods just now, and {}", ref, reading.without_scale);
}

void add_unclaimed_roots(const Name& ns, const OwnerTree& tree, const Scope& scope,
                         AttributedUsage& usage) {
  const auto is_ours = [&](const kube::VpaPtr& vpa) { return scope.recommends_for(*vpa); };
  for (const auto& [ref, owner] : tree.owners()) {
    if (std::ranges::any_of(owner.vpas, is_ours)) continue;
    if (!owner.parent() || !kube::builtin_kind(*owner.parent())) usage.unclaimed[{ns, ref}];
  }
}

}  // namespace

const Inventory::Namespace* Inventory::find(const Name& ns) const {
  const auto found = namespaces_.find(ns);
  return found == namespaces_.end() ? nullptr : &found->second;
}

kube::VpaPtr Inventory::find_vpa(const kube::ObjectKey& key) const {
  const auto* const ns = find(key.ns);
  if (!ns) return nullptr;
  const auto found = ns->vpas.find(key.name);
  return found == ns->vpas.end() ? nullptr : found->second;
}

std::vector<kube::ObjectKey> Inventory::vpa_keys() const {
  std::vector<kube::ObjectKey> keys;
  for (const auto& [ns_name, ns] : namespaces_) {
    for (const auto& [name, vpa] : ns.vpas) keys.push_back(vpa->meta.key);
  }
  return keys;
}

VpaView Inventory::view_without_pods(const Namespace& ns, kube::VpaPtr vpa) const {
  VpaView view{.vpa = std::move(vpa),
               .limits = ns.limits,
               .server = server_,
               .namespace_pause = ns.pause(),
               .cluster_pause = cluster_pause_};
  view.settings = settings_.settings_of(view.key());
  view.keeps_sizes = flags().keeps_sizes && scope_.recommends_for(*view.vpa);
  ns.checkpoints.describe(view);
  if (const auto& target = view.vpa->spec.target) {
    view.template_owner = ns.tree.find(*target)->workload;
    view.hpas = ns.hpas.around(*target, ns.tree);
  }
  return view;
}

VpaViewPtr Inventory::view(const kube::ObjectKey& vpa) const {
  auto found = find_vpa(vpa);
  if (!found) return nullptr;
  const auto& ns = *find(vpa.ns);
  auto view = view_without_pods(ns, std::move(found));
  view.cluster_size = cluster_counter_.size_for(vpa);
  if (view.vpa->spec.target) {
    describe_target(ns, view);
    describe_nodes_and_namespace(ns, view);
  } else {
    view.problem = Name{"Cannot read targetRef. Reason: targetRef not defined"};
  }
  if (!view.vpa->defect.empty()) {
    view.problem = Name{fmt::format("Cannot read the spec. Reason: {}", view.vpa->defect)};
  }
  return std::make_shared<const VpaView>(std::move(view));
}

void Inventory::describe_target(const Namespace& ns, VpaView& view) {
  const auto& ref = *view.vpa->spec.target;
  const auto& target = *ns.tree.find(ref);
  if (target.vpas.front() != view.vpa) view.older_vpa = target.vpas.front()->meta.key.name;
  if (target.workload) view.selector = target.workload->selector;
  if (target.reading && target.reading->scale) view.selector = target.reading->scale->selector;
  view.wanted_pods = pods_wanted_by(target);

  for (const auto& [owner_ref, owner] : ns.tree.descend(ref)) {
    if (owner->pods.empty()) continue;
    const auto controller = ns.tree.controller_of(owner_ref);
    if (controller && controller != view.vpa && acts(*view.vpa))
      view.outranked_by = controller->meta.key.name;
    view.groups.push_back({owner_ref, pods_wanted_by(*owner),
                           controller ? controller->meta.key.name : Name{}, owner->pods,
                           owner->workload});
  }
  const auto* const selector = ns.tree.selects(ref);
  if (selector) view.groups.push_back({.owner = ref, .pods = pods_matching(*selector, ns.pods)});
  if (const auto problem = problem_with(ns.tree, view, acts(*view.vpa)); !problem.empty()) {
    view.problem = Name{"Cannot read targetRef. Reason: " + problem};
  }
}

void Inventory::describe_nodes_and_namespace(const Namespace& ns, VpaView& view) const {
  if (const auto assumed = ns.assumed.find(view.key().name); assumed != ns.assumed.end())
    view.assumed = assumed->second;
  const auto* const pod = view.newest_pod();
  if (pod) {
    view.rooms =
        is_daemon(*pod) ? nodes_.rooms_beside(view.groups.front().pods) : nodes_.rooms_for(*pod);
    for (const auto& group : view.groups)
      nodes_.add_rooms_in_use(group.pods, *view.rooms, view.rooms_in_use);
  }
  const auto* owner = ns.tree.find(*view.vpa->spec.target);
  if (!owner->workload && pod && pod->controller) owner = ns.tree.find(*pod->controller);
  if (!owner || !owner->workload) return;
  view.template_hash = owner->workload->template_hash;
  if (!owner->workload->sizes.empty()) view.template_owner = owner->workload;
}

std::optional<FreeRoom> Inventory::free_room(const RoomQuery& query) const {
  return load_.free_room(query, nodes_.nodes());
}

std::vector<kube::QuotaPtr> Inventory::quotas_in(const Name& ns, QuotaUsage::Pods counted) const {
  std::vector<kube::QuotaPtr> quotas;
  if (const auto* const found = find(ns)) {
    for (const auto& [name, quota] : found->quotas)
      quotas.push_back(found->quota_usage.corrected(quota, counted));
  }
  return quotas;
}

std::optional<std::vector<kube::DisruptionBudgetPtr>> Inventory::budgets_over(
    const kube::Pod& pod) const {
  if (!is_complete(kube::kinds::disruption_budget)) return std::nullopt;
  std::vector<kube::DisruptionBudgetPtr> budgets;
  if (const auto* const ns = find(pod.meta.key.ns)) {
    for (const auto& [name, budget] : ns->budgets) {
      if (budget->selector.matches(pod.labels)) budgets.push_back(budget);
    }
  }
  return budgets;
}

std::vector<kube::PodPtr> Inventory::pods_under(const kube::DisruptionBudget& budget) const {
  const auto* const ns = find(budget.meta.key.ns);
  return ns ? pods_matching(budget.selector, ns->pods) : std::vector<kube::PodPtr>{};
}

bool Inventory::has_owner(const OwnerKey& key, const Name& uid) const {
  const auto* const ns = find(key.ns);
  const auto* const owner = ns && !uid.empty() ? ns->tree.find(key.ref) : nullptr;
  if (!owner) return false;
  if (kube::builtin_kind(key.ref)) return owner->workload && owner->workload->meta.uid == uid;
  return owner->uid_in_pods == uid || (owner->reading && owner->reading->has_uid(uid));
}

Inventory::Admission Inventory::admission_for(const Name& ns_name, const kube::ObjectRef& owner,
                                              Time now) const {
  const auto* const ns = find(ns_name);
  if (!ns || ns->vpas.empty()) return {};
  if (auto vpa = ns->tree.controller_of(owner)) {
    if (!scope_.applies(*vpa)) return {};
    // A pod that is stuck on a lost node must not use up the quota that its replacement needs.
    Admission found{.vpa = vpa,
                    .quotas = quotas_in(ns_name, QuotaUsage::Pods::live),
                    .view = view_without_pods(*ns, vpa),
                    .owner = ns->tree.find(owner)->workload,
                    .knows_quotas = is_complete(kube::kinds::quota)};
    if (!ns->quotas.empty()) {
      found.wanted_pods = pods_wanted_by(*ns->tree.find(owner)).value_or(0);
      found.present_pods = unfinished_pods_of(ns->tree, owner);
    }
    auto& view = found.view;
    const bool rules_need_pods =
        view.keeps_sizes && (!view.sizes || view.sizes->trial || view.settings->decreases.windows);
    if (rules_need_pods || view.pause_at(now)) describe_target(*ns, view);
    found.sibling = sibling_under(ns->tree, owner, *found.vpa);
    return found;
  }
  const kube::ObjectRef* unknown = &owner;
  ns->tree.climb(owner, [&](const kube::ObjectRef& ref, const OwnerTree::Owner& ancestor) {
    unknown = ancestor.workload ? ancestor.parent() : &ref;
  });
  if (!unknown || !kube::builtin_kind(*unknown)) return {};
  return {.unknown_owner = *unknown};
}

const kube::Pod* Inventory::find_pod(const kube::ObjectKey& key) const {
  const auto* const ns = find(key.ns);
  if (!ns) return nullptr;
  const auto found = ns->pods.find(key.name);
  return found == ns->pods.end() ? nullptr : found->second.get();
}

const kube::Node* Inventory::find_node(const Name& name) const {
  const auto found = nodes_.nodes().find(name);
  return found == nodes_.nodes().end() ? nullptr : found->second.get();
}

OwnerNeed Inventory::need_of(const OwnerKey& custom_owner) const {
  const auto* const ns = find(custom_owner.ns);
  const auto* const owner = ns ? ns->tree.find(custom_owner.ref) : nullptr;
  if (!owner || !ns->tree.has_custom_target()) return OwnerNeed::nothing;
  if (owner->vpas.empty() || owner->parent()) return OwnerNeed::scale_and_controller;
  // Most targets are the top of their chain, and RBAC rarely allows more than their scale.
  const bool may_be_a_link =
      !owner->owns_nothing() &&
      (!ns->tree.idle_custom_targets().empty() || ns->hpas.has_unknown_custom_target(ns->tree));
  return may_be_a_link ? OwnerNeed::scale_and_controller : OwnerNeed::scale;
}

std::vector<OwnerKey> Inventory::roots_of(const kube::ObjectKey& vpa) const {
  std::vector<OwnerKey> roots;
  const auto found = find_vpa(vpa);
  if (!found || !found->spec.target) return roots;
  const auto& tree = find(vpa.ns)->tree;
  for (const auto& [ref, owner] : tree.descend(*found->spec.target)) {
    if (tree.root_of(ref) == ref) roots.push_back({vpa.ns, ref});
  }
  return roots;
}

PodOwners Inventory::owners_in(const Name& ns) const {
  const auto* const found = find(ns);
  return found ? PodOwners{found->tree} : PodOwners{};
}

std::vector<kube::ObjectRef> Inventory::workloads_without_vpa(const Name& name) const {
  const auto* const ns = find(name);
  if (!ns) return {};
  std::set<kube::ObjectRef> found;
  for (const auto& [ref, owner] : ns->tree.owners()) {
    if (!owner.workload && (owner.pods.empty() || kube::builtin_kind(ref))) continue;
    bool has_vpa = false;
    ns->tree.climb(ref, [&](const auto&, const auto& above) { has_vpa |= !above.vpas.empty(); });
    if (const auto pod = owner.any_pod())
      ns->tree.for_each_match(*pod, [&](const kube::Vpa&) { has_vpa = true; });
    const auto* const kind = kube::builtin_kind(ref);
    const bool is_part = owner.parent() &&
                         (kind == &kube::kinds::replica_set || kube::builtin_kind(*owner.parent()));
    if (!has_vpa) found.insert(is_part ? *owner.parent() : ref);
  }
  return {found.begin(), found.end()};
}

void Inventory::attribute_pod(std::span<const kube::ContainerUsage> usage, bool with_unclaimed,
                              AttributedUsage& attributed) const {
  const auto* const ns = find(usage.front().pod.ns);
  if (!ns) return;
  const auto found = ns->pods.find(usage.front().pod.name);
  if (found == ns->pods.end()) return;
  const auto& pod = *found->second;
  if (pod.containers.size() > kube::most_containers) return;
  const auto add_to = [&, id = id_of(pod)](std::vector<Sample>& samples, const kube::VpaSpec& spec,
                                           bool with_all_sidecars) {
    // Most workloads are small, and doubling would leave a quarter of the room unused.
    if (samples.size() < 16) samples.reserve(samples.size() + usage.size());
    for (const auto& [key, name, at, used] : usage) {
      const auto* const container = pod.find(name);
      if (!container) continue;
      const bool is_sized = spec.sizes(*container);
      if (is_sized || (with_all_sidecars && container->role == kube::ContainerRole::sidecar))
        samples.push_back({id, name, at, used, start_of(pod), is_sized});
    }
  };

  bool is_claimed = false;
  ns->tree.for_each_match(pod, [&](const kube::Vpa& vpa) {
    if (!scope_.recommends_for(vpa)) return;
    add_to(attributed.by_vpa[vpa.meta.key], vpa.spec, !ns->hpas.empty());
    is_claimed = true;
  });
  if (!with_unclaimed || is_claimed || !pod.controller) return;
  const kube::VpaSpec usual{.sizes_all_sidecars = flags().gates.native_sidecars};
  add_to(attributed.unclaimed[{ns->name, ns->tree.root_of(*pod.controller)}], usual, false);
}

AttributedUsage Inventory::attribute(std::span<const kube::ContainerUsage> usage,
                                     bool with_unclaimed) const {
  AttributedUsage attributed;
  while (!usage.empty()) {
    const auto& key = usage.front().pod;
    const auto end = std::ranges::find_if(usage, [&](const auto& next) { return next.pod != key; });
    attribute_pod({usage.begin(), end}, with_unclaimed, attributed);
    usage = {end, usage.end()};
  }
  std::erase_if(attributed.by_vpa, [](const auto& entry) { return entry.second.empty(); });
  if (!with_unclaimed) return attributed;
  for (const auto& [name, ns] : namespaces_) add_unclaimed_roots(name, ns.tree, scope_, attributed);
  return attributed;
}

std::vector<kube::CheckpointPtr> Inventory::orphaned_checkpoints() const {
  std::vector<kube::CheckpointPtr> orphans;
  for (const auto& [ns_name, ns] : namespaces_) {
    for (const auto& [name, checkpoint] : ns.checkpoints.all()) {
      if (!ns.vpas.contains(checkpoint->vpa)) orphans.push_back(checkpoint);
    }
  }
  return orphans;
}

}  // namespace plumb::sizing
