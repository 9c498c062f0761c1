// How the inventory applies changes.

#include <unordered_set>

#include "sizing/inventory/follow_pod.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::sizing {
namespace {

/// Stores `fresh`, or erases the entry if `fresh` is null. Returns the previous object.
template <class Pointer>
Pointer replace_in(std::unordered_map<Name, Pointer>& objects, const Name& name,
                   const Pointer& fresh) {
  if (fresh) return std::exchange(objects[name], fresh);
  auto erased = objects.extract(name);
  return erased ? erased.mapped() : nullptr;
}

/// A relist repeats most objects. Keeping the old copy keeps it shared with the views.
template <class Pointer>
bool is_repeat(const std::unordered_map<Name, Pointer>& objects, const Pointer& fresh) {
  if (!fresh) return false;
  const auto known = objects.find(fresh->meta.key.name);
  return known != objects.end() && known->second->meta.version == fresh->meta.version;
}

std::vector<Oom> new_ooms(const kube::Pod* before, const kube::Pod& after) {
  std::vector<Oom> ooms;
  if (!before || before->meta.uid != after.meta.uid) return ooms;
  for (const auto& container : after.containers) {
    const auto* const old = before->find(container.name);
    if (container.oom_kill && old && old->oom_kill != container.oom_kill)
      ooms.push_back(oom_of(after, container));
  }
  return ooms;
}

/// A recommender that has seen the present spec has not left another target's figures in the
/// status.
bool has_unseen_spec(const kube::Vpa& vpa) {
  return vpa.status.observed_generation && vpa.status.observed_generation < vpa.meta.generation;
}

bool differs_for_sizing(const kube::Workload& a, const kube::Workload& b) {
  return a.controller != b.controller || a.wanted_pods != b.wanted_pods ||
         a.selector != b.selector || a.spare_failures != b.spare_failures ||
         a.template_hash != b.template_hash || a.pod_policy != b.pod_policy ||
         a.meta.uid != b.meta.uid || a.sizes != b.sizes;
}

bool differs_for_policies(const kube::Workload* a, const kube::Workload* b) {
  const auto facts = [](const kube::Workload& one) {
    return std::tie(one.meta.uid, one.meta.deleting, one.controller, one.opts_out, one.labels,
                    one.annotations);
  };
  const auto may_be_covered = [](const kube::Workload* one) {
    return one && !one->has_builtin_controller();
  };
  return (may_be_covered(a) || may_be_covered(b)) && (!a || !b || facts(*a) != facts(*b));
}

bool differs_for_policies(const kube::Vpa* a, const kube::Vpa* b) {
  const auto facts = [](const kube::Vpa& one) {
    return std::tie(one.meta.uid, one.meta.deleting, one.policy_label, one.owner_uid);
  };
  return !a || !b || facts(*a) != facts(*b) || !has_same_configuration(*a, *b);
}

}  // namespace

bool Inventory::Namespace::empty() const {
  return std::apply([](const auto&... objects) { return (objects.empty() && ...); }, by_name()) &&
         !object && tree.owners().empty();
}

template <class Pointer>
void Inventory::store(const kube::Kind& kind, const kube::ObjectKey& key, const Pointer& object) {
  const auto& ns_name = kind.is_namespaced ? key.ns : key.name;
  if constexpr (std::is_same_v<Pointer, kube::NamespacePtr>) {
    if (ns_name == kube::system_namespace)
      set_cluster_pause(object ? object->cluster_pause : nullptr);
  }
  if (!scope_.covers(ns_name)) {
    if constexpr (std::is_same_v<Pointer, kube::PodPtr>) {
      cluster_counter_.set_ignored(key, object.get());
      load_.set_ignored(key, object.get());
    }
    return;
  }
  auto& ns = namespaces_[ns_name];
  ns.name = ns_name;
  if constexpr (std::is_same_v<Pointer, kube::WorkloadPtr>) {
    set(ns, kube::ObjectRef{Name{kind.group}, Name{kind.name}, key.name}, object);
  } else {
    set(ns, key.name, object);
  }
  collect_custom_owners(ns);
  if (ns.empty()) namespaces_.erase(ns_name);
}

void Inventory::apply(const kube::Kind& kind, const kube::Change& change) {
  std::visit(
      [&](const auto& object) {
        this->store(kind, object->meta.key, change.deleted ? nullptr : object);
      },
      change.object);
}

void Inventory::collect_custom_owners(Namespace& ns) {
  for (const auto& ref : ns.tree.take_new_custom_owners())
    new_custom_owners_.push_back({ns.name, ref});
}

std::vector<OwnerKey> Inventory::take_new_custom_owners() {
  return std::exchange(new_custom_owners_, {});
}

void Inventory::store(const kube::Kind&, const kube::ObjectKey& key, const kube::NodePtr& node) {
  const auto old = nodes_.nodes().find(key.name);
  cluster_counter_.replace(old == nodes_.nodes().end() ? nullptr : old->second.get(), node.get());
  nodes_.set(key.name, node);
}

void Inventory::store(const kube::Kind&, const kube::ObjectKey&, const kube::ConfigMapPtr& status) {
  autoscaler_status_ = status;
}

void Inventory::set_complete(const kube::Kind& kind, bool is_complete) {
  if (is_complete) {
    complete_kinds_.insert(&kind);
  } else {
    complete_kinds_.erase(&kind);
  }
  const bool is_confined = &kind == &kube::kinds::pod && !scope_.only_namespace.empty();
  cluster_counter_.set_complete(kind, is_complete && !is_confined);
}

void Inventory::set_server(const kube::ServerFeatures& server) {
  if (std::exchange(server_, server) == server) return;
  for (const auto& [name, ns] : namespaces_) touch_all(ns);
}

Inventory::Changed Inventory::take_changed() {
  for (const auto& vpa : cluster_counter_.take_affected()) changed_[vpa];
  return std::exchange(changed_, {});
}

Inventory::Changed Inventory::apply_and_get_changed(const kube::Kind& kind,
                                                    const kube::Change& change) {
  auto earlier = std::exchange(changed_, {});
  apply(kind, change);
  auto touched = std::exchange(changed_, std::move(earlier));
  for (const auto& [vpa, ooms] : touched)
    std::ranges::copy(ooms, std::back_inserter(changed_[vpa]));
  return touched;
}

std::vector<kube::Change> Inventory::missing_from(const kube::Kind& kind,
                                                  std::span<const kube::ObjectKey> listed) const {
  const std::unordered_set<kube::ObjectKey> present{listed.begin(), listed.end()};
  std::vector<kube::Change> missed;
  const auto check = [&](const auto& object) {
    if (!present.contains(object->meta.key)) missed.push_back({object, true});
  };
  const auto of_kind = kube::placeholder(kind, {});
  const auto check_all = [&]<class Pointer>(const ByName<Pointer>& objects) {
    if (!std::holds_alternative<Pointer>(of_kind)) return;
    for (const auto& [name, object] : objects) check(object);
  };
  check_all(nodes_.nodes());
  check_all(policies_);
  if (autoscaler_status_ && &kind == &kube::kinds::config_map) check(autoscaler_status_);
  if (&kind == &kube::kinds::pod) std::ranges::for_each(cluster_counter_.ignored_pods(), check);
  for (const auto& [name, ns] : namespaces_) {
    if (ns.object && &kind == &kube::kinds::name_space) check(ns.object);
    std::apply([&](const auto&... objects) { (check_all(objects), ...); }, ns.by_name());
    for (const auto& [ref, owner] : ns.tree.owners()) {
      if (owner.workload && owner.workload->kind == &kind) check(owner.workload);
    }
  }
  return missed;
}

void Inventory::touch_matches(const Namespace& ns, const kube::Pod& pod,
                              std::span<const Oom> ooms) {
  ns.tree.for_each_match(pod, [&](const kube::Vpa& vpa) {
    std::ranges::copy_if(ooms, std::back_inserter(changed_[vpa.meta.key]),
                         [&](const Oom& oom) { return vpa.spec.sizes(*pod.find(oom.container)); });
  });
}

void Inventory::touch_all(const Namespace& ns) {
  for (const auto& [name, vpa] : ns.vpas) changed_[vpa->meta.key];
}

void Inventory::touch_above(const Namespace& ns, const kube::ObjectRef& ref) {
  ns.tree.climb(ref, [&](const kube::ObjectRef&, const OwnerTree::Owner& owner) {
    for (const auto& vpa : owner.vpas) changed_[vpa->meta.key];
  });
}

void Inventory::touch_below(const Namespace& ns, const kube::ObjectRef& ref) {
  for (const auto& [below, owner] : ns.tree.descend(ref)) {
    for (const auto& vpa : owner->vpas) changed_[vpa->meta.key];
  }
}

void Inventory::set(Namespace& ns, const Name& name, kube::PodPtr pod) {
  if (is_repeat(ns.pods, pod)) return;
  if (pod) {
    const auto known = ns.pods.find(name);
    auto followed = follow_pod(known == ns.pods.end() ? nullptr : known->second.get(), *pod);
    const auto* const owner = pod->controller ? ns.tree.find(*pod->controller) : nullptr;
    const auto& sibling = owner && !owner->pods.empty() ? *owner->pods.back() : *pod;
    pod = kube::sharing_with(sibling, std::move(followed));
  }
  const auto old = replace_in(ns.pods, name, pod);
  // A VPA on an unreadable owner is found through the pods that it selects.
  if (!old && !ns.tree.idle_custom_targets().empty()) policy_changes_.namespaces.insert(ns.name);
  cluster_counter_.replace(old.get(), pod.get());
  load_.replace(old.get(), pod.get());
  if (!ns.quotas.empty()) ns.quota_usage.replace(old.get(), pod.get());
  // Linking first keeps an owner that has only this pod from being dropped in between.
  if (pod) {
    ns.tree.link(pod);
    nodes_.link(pod);
  }
  if (old) {
    nodes_.unlink(old);
    touch_matches(ns, *old);
    ns.tree.unlink(old);
  }
  if (!pod) return;
  const auto ooms = new_ooms(old.get(), *pod);
  touch_matches(ns, *pod, ooms);
  // A workload that still waits for its VPA now goes first.
  if (!ooms.empty() && !policies_.empty()) policy_changes_.namespaces.insert(ns.name);
}

void Inventory::set(Namespace& ns, const Name& name, kube::VpaPtr vpa) {
  if (is_repeat(ns.vpas, vpa)) return;
  if (!vpa) ns.assumed.erase(name);
  if (!vpa) settings_.erase({ns.name, name});
  const auto old = find_vpa({ns.name, name});
  if (vpa) vpa = settings_.resolve(vpa, old.get());
  if (differs_for_policies(old.get(), vpa.get())) policy_changes_.namespaces.insert(ns.name);
  const bool is_same_object = old && vpa && old->meta.uid == vpa->meta.uid;
  const bool leaves_target = old && (!vpa || old->spec.target != vpa->spec.target);
  if (leaves_target) ns.checkpoints.keep_target_of(*old);
  if (!is_same_object) ns.changed_targets.erase(name);
  if (vpa && (is_same_object ? leaves_target
                             : has_unseen_spec(*vpa) && ns.checkpoints.has_earlier_target(*vpa))) {
    ns.changed_targets.add(*vpa);
  }
  replace_vpa(ns, name, vpa ? ns.changed_targets.without_earlier_recommendation(vpa) : nullptr);
}

void Inventory::replace_vpa(Namespace& ns, const Name& name, const kube::VpaPtr& vpa) {
  const auto old = replace_in(ns.vpas, name, vpa);
  changed_[{ns.name, name}];
  cluster_counter_.follow({ns.name, name}, *settings_.settings_of({ns.name, name}));
  const bool may_change_control =
      !old || !vpa || old->meta.uid != vpa->meta.uid || old->spec.target != vpa->spec.target ||
      acts(*old) != acts(*vpa) || old->is_from_policy() != vpa->is_from_policy();
  for (const auto& version : {old, vpa}) {
    if (may_change_control && version && version->spec.target) {
      touch_above(ns, *version->spec.target);
      touch_below(ns, *version->spec.target);
    }
  }
  if (vpa) ns.tree.link(vpa);
  if (old) ns.tree.unlink(old);
}

void Inventory::set(Namespace& ns, const Name& name, const kube::CheckpointPtr& checkpoint) {
  if (is_repeat(ns.checkpoints.all(), checkpoint)) return;
  for (const auto& version : {ns.checkpoints.set(name, checkpoint), checkpoint}) {
    if (version && ns.vpas.contains(version->vpa)) changed_[{ns.name, version->vpa}];
  }
  // The target may have been changed before this replica started.
  const auto vpa = checkpoint ? find_vpa({ns.name, checkpoint->vpa}) : nullptr;
  if (!vpa || !vpa->status.recommendation || !has_unseen_spec(*vpa) ||
      checkpoint->is_about(vpa->spec.target)) {
    return;
  }
  ns.changed_targets.add(*vpa);
  replace_vpa(ns, checkpoint->vpa, ns.changed_targets.without_earlier_recommendation(vpa));
}

void Inventory::set(Namespace& ns, const Name& name, const kube::LimitRangePtr& range) {
  if (is_repeat(ns.limit_ranges, range)) return;
  replace_in(ns.limit_ranges, name, range);
  std::vector<kube::LimitRangePtr> ranges;
  for (const auto& [range_name, each] : ns.limit_ranges) ranges.push_back(each);
  std::ranges::sort(ranges, {}, [](const auto& each) { return each->meta.key.name.view(); });
  ns.limits = std::make_shared<const NamespaceLimits>(effective_limits(ranges));
  touch_all(ns);
}

void Inventory::set(Namespace& ns, const Name& name, const kube::QuotaPtr& quota) {
  if (quota && ns.quotas.empty()) {
    for (const auto& [pod_name, pod] : ns.pods) ns.quota_usage.replace(nullptr, pod.get());
  }
  replace_in(ns.quotas, name, quota);
  if (ns.quotas.empty()) ns.quota_usage = {};
}

void Inventory::set(Namespace& ns, const Name& name, const kube::DisruptionBudgetPtr& budget) {
  replace_in(ns.budgets, name, budget);
}

void Inventory::set(Namespace& ns, const Name& name, const kube::HpaPtr& hpa) {
  const auto known = ns.hpas.all().find(name);
  // Most new versions differ only in their status.
  if (hpa && known != ns.hpas.all().end() && known->second->spec == hpa->spec) return;
  for (const auto& version : {ns.hpas.set(name, hpa), hpa}) {
    if (!version) continue;
    touch_above(ns, version->spec.target);
    touch_below(ns, version->spec.target);
  }
}

void Inventory::set(Namespace& ns, const Name&, const kube::NamespacePtr& object) {
  const auto earlier = ns.pause();
  ns.object = object;
  if (!are_equal(ns.pause(), earlier)) touch_all(ns);
  policy_changes_.namespaces.insert(ns.name);
}

void Inventory::set_cluster_pause(const kube::PausePtr& pause) {
  if (are_equal(pause, cluster_pause_)) return;
  cluster_pause_ = pause;
  for (const auto& [name, ns] : namespaces_) touch_all(ns);
}

void Inventory::assume(const kube::ObjectKey& vpa, Assumed assumed) {
  if (!find_vpa(vpa)) return;
  namespaces_.at(vpa.ns).assumed[vpa.name] = std::make_shared<const Assumed>(std::move(assumed));
  changed_[vpa];
}

void Inventory::refresh_views() {
  for (const auto& vpa : cluster_counter_.take_outdated()) changed_[vpa];
  std::size_t vpas = 0;
  for (const auto& [name, ns] : namespaces_) vpas += ns.vpas.size();
  if (!nodes_.refresh(2 * vpas + 100)) return;
  for (const auto& [name, ns] : namespaces_) touch_all(ns);
}

void Inventory::set(Namespace& ns, const kube::ObjectRef& ref, const kube::WorkloadPtr& workload) {
  const auto* const owner = ns.tree.find(ref);
  const auto* const old = owner ? owner->workload.get() : nullptr;
  if (differs_for_policies(old, workload.get())) {
    policy_changes_.namespaces.insert(ns.name);
  } else if (old && workload && !differs_for_sizing(*old, *workload)) {
    return;
  }
  touch_above(ns, ref);
  ns.tree.set_workload(ref, workload);
  touch_above(ns, ref);
}

void Inventory::set(Namespace& ns, const Name&, const kube::PressureEvictionPtr& event) {
  if (!event) return;
  const auto& eviction = *event;
  const auto found = ns.pods.find(eviction.pod.name);
  if (found == ns.pods.end()) return;
  const auto& pod = *found->second;
  if (!eviction.pod_uid.empty() && eviction.pod_uid != pod.meta.uid) return;
  std::vector<Oom> ooms;
  for (const auto& [name, memory] : eviction.offending_containers) {
    if (!pod.find(name)) continue;
    ooms.push_back({id_of(pod),
                    name,
                    eviction.meta.created,
                    {memory},
                    kube::OomCause::node_pressure,
                    start_of(pod)});
  }
  if (!ooms.empty()) touch_matches(ns, pod, ooms);
}

void Inventory::set_reading(const OwnerKey& owner, kube::CustomOwner reading) {
  const auto found = namespaces_.find(owner.ns);
  if (found == namespaces_.end()) return;
  auto& ns = found->second;
  const auto* const known = ns.tree.find(owner.ref);
  if (!known || (known->reading && *known->reading == reading)) return;
  // A new controller moves pods between the VPAs above the owner. An unreadable owner also affects
  // the custom targets that have no pods, because it may be what links them to their pods.
  touch_above(ns, owner.ref);
  if (!reading.unread_because.empty() ||
      (known->reading && !known->reading->unread_because.empty())) {
    for (const auto& target : ns.tree.idle_custom_targets()) touch_above(ns, target);
  }
  ns.tree.set_reading(owner.ref, std::move(reading));
  touch_above(ns, owner.ref);
  if (!ns.hpas.empty()) touch_below(ns, owner.ref);
  policy_changes_.namespaces.insert(ns.name);
  collect_custom_owners(ns);
}

}  // namespace plumb::sizing
