// The inventory's part in SizingPolicies.

#include "kube/api/policy_vpa.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::sizing {
namespace {

kube::VpaPtr hand_written_over(const OwnerTree& tree, const kube::ObjectRef& workload) {
  kube::VpaPtr found;
  const auto look_at = [&](const kube::ObjectRef&, const OwnerTree::Owner& owner) {
    const auto vpa = std::ranges::find_if_not(owner.vpas, &kube::Vpa::is_from_policy);
    if (!found && vpa != owner.vpas.end()) found = *vpa;
  };
  tree.climb(workload, look_at);
  // An owner that Plumb may not read can still select the pods.
  for (const auto& target : tree.idle_custom_targets()) {
    const auto* const selector = tree.selects(target);
    const auto has_selected_pod = [&](const auto& below) {
      const auto pod = below.second->any_pod();
      return pod && selector->matches(pod->labels);
    };
    if (selector && std::ranges::any_of(tree.descend(workload), has_selected_pod))
      look_at(target, *tree.find(target));
  }
  return found;
}

/// Such an owner may belong to one that has a VPA.
bool has_unread_owner(const OwnerTree& tree, const kube::ObjectRef& workload) {
  bool is_unread = false;
  tree.climb(workload, [&](const kube::ObjectRef& ref, const OwnerTree::Owner& owner) {
    is_unread |= !kube::builtin_kind(ref) && !owner.reading && owner.vpas.empty();
  });
  return is_unread && tree.has_custom_target();
}

bool has_oom_killed_pod(const OwnerTree& tree, const kube::ObjectRef& workload) {
  return std::ranges::any_of(tree.descend(workload), [](const auto& below) {
    return std::ranges::any_of(below.second->pods, &kube::Pod::was_oom_killed);
  });
}

}  // namespace

void Inventory::store(const kube::Kind&, const kube::ObjectKey& key,
                      const kube::SizingPolicyPtr& policy) {
  if (policy) {
    policies_[key.name] = policy;
  } else {
    policies_.erase(key.name);
  }
  policy_changes_.policies = true;
}

std::vector<kube::SizingPolicyPtr> Inventory::policies() const {
  std::vector<kube::SizingPolicyPtr> all;
  all.reserve(policies_.size());
  for (const auto& [name, policy] : policies_) all.push_back(policy);
  return all;
}

std::vector<Name> Inventory::namespace_names() const {
  std::vector<Name> names;
  names.reserve(namespaces_.size());
  for (const auto& [name, ns] : namespaces_) names.push_back(name);
  return names;
}

NamespaceWorkloads Inventory::workloads_in(const Name& name) const {
  const auto* const ns = find(name);
  if (!ns) return {name};
  NamespaceWorkloads found{name, ns->object};
  for (const auto& [ref, owner] : ns->tree.owners()) {
    if (owner.workload) {
      const auto named = owner.vpas.empty() && owner.workload->has_builtin_controller()
                             ? nullptr
                             : find_vpa({name, kube::policy_vpa_name(ref)});
      if (named && named->is_from_policy()) {
        found.entries.push_back({owner.workload, named, hand_written_over(ns->tree, ref)});
      } else if (!owner.workload->has_builtin_controller() && !has_unread_owner(ns->tree, ref)) {
        found.entries.push_back({owner.workload, nullptr,
                                 named ? named : hand_written_over(ns->tree, ref),
                                 owner.vpas.empty() && has_oom_killed_pod(ns->tree, ref)});
      }
    }
    for (const auto& vpa : owner.vpas) {
      if (!owner.workload && vpa->is_from_policy() && vpa->owner_uid.empty())
        found.orphans.push_back(vpa);
    }
  }
  return found;
}

}  // namespace plumb::sizing
