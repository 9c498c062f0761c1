// How the inventory follows the cluster.

#include <unordered_set>

#include "sizing/inventory/inventory.hpp"
#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {
namespace {

/// Stores or erases; gives what was there.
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
    if (!container.oom_kill || !old || !is_sizable(container)) continue;
    if (old->oom_kill && old->oom_kill->finished == container.oom_kill->finished) continue;
    // Once restarted, it may already have another size than the one that it was killed at.
    ooms.push_back(
        oom_of(after, container, container.oom_kill->is_current_state ? container : *old));
  }
  return ooms;
}

bool differs_for_sizing(const kube::Workload& a, const kube::Workload& b) {
  return a.controller != b.controller || a.wanted_pods != b.wanted_pods || a.selector != b.selector;
}

}  // namespace

bool Inventory::Namespace::empty() const {
  return pods.empty() && vpas.empty() && checkpoints.empty() && limit_ranges.empty() &&
         tree.owners().empty();
}

void Inventory::apply(const kube::Kind& kind, const kube::Change& change) {
  const auto& key = kube::metadata_of(change.object).key;
  if (!scope_.covers(key.ns)) return;
  auto& ns = namespaces_[key.ns];
  ns.name = key.ns;
  std::visit(
      [&]<class Pointer>(const Pointer& object) {
        const auto present = change.deleted ? nullptr : object;
        if constexpr (std::is_same_v<Pointer, kube::WorkloadPtr>) {
          set(ns, kube::ObjectRef{Name{kind.group}, Name{kind.name}, key.name}, present);
        } else if constexpr (std::is_same_v<Pointer, kube::PressureEvictionPtr>) {
          if (present) note(ns, *present);
        } else if constexpr (!std::is_same_v<Pointer, kube::LeasePtr>) {
          set(ns, key.name, present);
        }
      },
      change.object);
  if (ns.empty()) namespaces_.erase(key.ns);
}

std::vector<kube::Change> Inventory::missing_from(const kube::Kind& kind,
                                                  std::span<const kube::ObjectKey> listed) const {
  const std::unordered_set<kube::ObjectKey> present{listed.begin(), listed.end()};
  std::vector<kube::Change> missed;
  const auto check = [&](const auto& object) {
    if (!present.contains(object->meta.key)) missed.push_back({object, true});
  };
  const auto check_all = [&](const kube::Kind& held, const auto& objects) {
    if (&held != &kind) return;
    for (const auto& [name, object] : objects) check(object);
  };
  for (const auto& [name, ns] : namespaces_) {
    check_all(kube::kinds::pod, ns.pods);
    check_all(kube::kinds::vpa, ns.vpas);
    check_all(kube::kinds::checkpoint, ns.checkpoints);
    check_all(kube::kinds::limit_range, ns.limit_ranges);
    for (const auto& [ref, owner] : ns.tree.owners()) {
      if (owner.workload && owner.workload->kind == &kind) check(owner.workload);
    }
  }
  return missed;
}

void Inventory::touch_matches(const Namespace& ns, const kube::Pod& pod,
                              std::span<const Oom> ooms) {
  ns.tree.for_each_match(pod, [&](const kube::Vpa& vpa) {
    auto& seen = changed_[vpa.meta.key];
    seen.insert(seen.end(), ooms.begin(), ooms.end());
  });
}

void Inventory::touch_above(const Namespace& ns, const kube::ObjectRef& ref) {
  ns.tree.climb(ref, [&](const kube::ObjectRef&, const OwnerTree::Owner& owner) {
    for (const auto& vpa : owner.vpas) changed_[vpa->meta.key];
  });
}

void Inventory::set(Namespace& ns, const Name& name, const kube::PodPtr& pod) {
  if (is_repeat(ns.pods, pod)) return;
  const auto old = replace_in(ns.pods, name, pod);
  // Linking first keeps an owner that has only this pod from being dropped in between.
  if (pod) ns.tree.link(pod);
  if (old) {
    touch_matches(ns, *old);
    ns.tree.unlink(old);
  }
  if (pod) touch_matches(ns, *pod, new_ooms(old.get(), *pod));
}

void Inventory::set(Namespace& ns, const Name& name, const kube::VpaPtr& vpa) {
  if (is_repeat(ns.vpas, vpa)) return;
  const auto old = replace_in(ns.vpas, name, vpa);
  changed_[{ns.name, name}];
  const bool may_change_control = !old || !vpa || old->meta.uid != vpa->meta.uid ||
                                  old->meta.generation != vpa->meta.generation;
  for (const auto& version : {old, vpa}) {
    if (may_change_control && version && version->spec.target) {
      touch_above(ns, *version->spec.target);
    }
  }
  if (vpa) ns.tree.link(vpa);
  if (old) ns.tree.unlink(old);
}

void Inventory::set(Namespace& ns, const Name& name, const kube::CheckpointPtr& checkpoint) {
  if (is_repeat(ns.checkpoints, checkpoint)) return;
  const auto touch = [&](const Name& vpa) {
    if (ns.vpas.contains(vpa)) changed_[{ns.name, vpa}];
  };
  if (const auto old = replace_in(ns.checkpoints, name, checkpoint)) {
    auto& siblings = ns.checkpoints_by_vpa[old->vpa];
    std::erase(siblings, old);
    if (siblings.empty()) ns.checkpoints_by_vpa.erase(old->vpa);
    touch(old->vpa);
  }
  if (checkpoint) {
    ns.checkpoints_by_vpa[checkpoint->vpa].push_back(checkpoint);
    touch(checkpoint->vpa);
  }
}

void Inventory::set(Namespace& ns, const Name& name, const kube::LimitRangePtr& range) {
  if (is_repeat(ns.limit_ranges, range)) return;
  replace_in(ns.limit_ranges, name, range);
  std::vector<kube::LimitRangePtr> ranges;
  for (const auto& [range_name, each] : ns.limit_ranges) ranges.push_back(each);
  std::ranges::sort(ranges, {}, [](const auto& each) { return each->meta.key.name.view(); });
  ns.limits = std::make_shared<const NamespaceLimits>(effective_limits(ranges));
  for (const auto& [vpa_name, vpa] : ns.vpas) changed_[vpa->meta.key];
}

void Inventory::set(Namespace& ns, const kube::ObjectRef& ref, const kube::WorkloadPtr& workload) {
  const auto* const owner = ns.tree.find(ref);
  if (owner && owner->workload && workload && !differs_for_sizing(*owner->workload, *workload)) {
    return;
  }
  touch_above(ns, ref);
  ns.tree.set_workload(ref, workload);
  touch_above(ns, ref);
}

void Inventory::note(const Namespace& ns, const kube::PressureEviction& eviction) {
  const auto found = ns.pods.find(eviction.pod.name);
  if (found == ns.pods.end()) return;
  const auto& pod = *found->second;
  if (!eviction.pod_uid.empty() && eviction.pod_uid != pod.meta.uid) return;
  std::vector<Oom> ooms;
  for (const auto& [name, memory] : eviction.offenders) {
    const auto* const container = pod.find(name);
    if (container && is_sizable(*container)) {
      ooms.push_back({id_of(pod), name, eviction.meta.created, memory});
    }
  }
  if (!ooms.empty()) touch_matches(ns, pod, ooms);
}

void Inventory::set_reading(const OwnerKey& target, ScaleReading reading) {
  const auto found = namespaces_.find(target.ns);
  if (found == namespaces_.end()) return;
  auto& ns = found->second;
  if (ns.tree.set_reading(target.ref, std::move(reading))) touch_above(ns, target.ref);
}

}  // namespace plumb::sizing
