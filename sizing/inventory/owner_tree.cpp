#include "sizing/inventory/owner_tree.hpp"

#include <tuple>

namespace plumb::sizing {
namespace {

/// A static pod's mirror names its node as controller, but no eviction could replace it.
bool is_node(const kube::ObjectRef& ref) { return ref.group.empty() && ref.kind == "Node"; }

}  // namespace

bool acts(const kube::Vpa& vpa) { return vpa.defect.empty() && vpa.spec.changes_pods(); }

void OwnerTree::link(const kube::PodPtr& pod) {
  if (!pod->controller || is_node(*pod->controller)) return;
  auto& owner = owners_[*pod->controller];
  owner.pods.push_back(pod);
  if (pod->is_live()) owner.uid_in_pods = pod->controller_uid;
  prune(*pod->controller);
}

void OwnerTree::unlink(const kube::PodPtr& pod) {
  if (!pod->controller || is_node(*pod->controller)) return;
  auto& owner = owners_[*pod->controller];
  std::erase(owner.pods, pod);
  if (owner.pods.empty()) owner.last_pod = pod;
  prune(*pod->controller);
}

void OwnerTree::link(const kube::VpaPtr& vpa) {
  if (!vpa->spec.target) return;
  auto& vpas = owners_[*vpa->spec.target].vpas;
  vpas.push_back(vpa);
  std::ranges::sort(vpas, {}, [](const kube::VpaPtr& one) {
    return std::tie(one->meta.created, one->meta.key.name);
  });
  if (!kube::builtin_kind(*vpa->spec.target) && custom_targets_++ == 0) new_custom_ = custom_;
  prune(*vpa->spec.target);
}

void OwnerTree::unlink(const kube::VpaPtr& vpa) {
  if (!vpa->spec.target) return;
  std::erase(owners_[*vpa->spec.target].vpas, vpa);
  const bool was_last = !kube::builtin_kind(*vpa->spec.target) && --custom_targets_ == 0;
  prune(*vpa->spec.target);
  // Without a custom target, custom owners are no longer read, so their data would go stale.
  for (const auto& ref : was_last ? custom_ : std::set<kube::ObjectRef>{}) set_reading(ref, {});
}

void OwnerTree::set_workload(const kube::ObjectRef& ref, kube::WorkloadPtr workload) {
  const auto new_parent = workload ? workload->controller : std::nullopt;
  const auto old = std::exchange(owners_[ref].workload, std::move(workload));
  move(ref, old ? old->controller : std::nullopt, new_parent);
  prune(ref);
}

void OwnerTree::set_reading(const kube::ObjectRef& ref, kube::CustomOwner reading) {
  const auto found = owners_.find(ref);
  if (found == owners_.end()) return;
  auto& known = found->second.reading;
  const auto new_parent = reading.controller;
  const auto old =
      std::exchange(known, std::make_unique<const kube::CustomOwner>(std::move(reading)));
  move(ref, old ? old->controller : std::nullopt, new_parent);
  prune(ref);
}

void OwnerTree::move(const kube::ObjectRef& ref, const std::optional<kube::ObjectRef>& from,
                     const std::optional<kube::ObjectRef>& to) {
  if (from == to) return;
  if (to) {
    owners_[*to].children.push_back(ref);
    prune(*to);
  }
  if (from) {
    std::erase(owners_[*from].children, ref);
    prune(*from);
  }
}

void OwnerTree::prune(const kube::ObjectRef& ref) {
  for (std::optional next = ref; next;) next = prune_one(*next);
}

std::optional<kube::ObjectRef> OwnerTree::prune_one(const kube::ObjectRef& ref) {
  const auto found = owners_.find(ref);
  if (found == owners_.end()) return std::nullopt;
  auto& owner = found->second;
  if (!owner.pods.empty() || !owner.wants_pods()) owner.last_pod.reset();
  selecting_.erase(ref);
  idle_custom_targets_.erase(ref);
  if (owner.workload) return std::nullopt;
  // The owner's next pod must find its VPA at once, so the owner stays until a read finds it gone.
  const bool is_link = owner.parent() && has_custom_target();
  if (!owner.owns_nothing() || !owner.vpas.empty() || is_link) {
    index_if_custom(ref, owner);
    return std::nullopt;
  }
  auto parent = owner.reading ? owner.reading->controller : std::nullopt;
  owners_.erase(found);
  custom_.erase(ref);
  new_custom_.erase(ref);
  if (parent) std::erase(owners_[*parent].children, ref);
  return parent;
}

void OwnerTree::index_if_custom(const kube::ObjectRef& ref, const Owner& owner) {
  if (kube::builtin_kind(ref)) return;
  if (custom_.insert(ref).second && has_custom_target()) new_custom_.insert(ref);
  if (!owner.owns_nothing() || owner.vpas.empty()) return;
  idle_custom_targets_.insert(ref);
  if (owner.reading && owner.reading->scale) {
    auto selector = kube::Selector::parse(owner.reading->scale->selector.view());
    if (selector && !selector->empty()) selecting_.emplace(ref, std::move(*selector));
  }
}

const OwnerTree::Owner* OwnerTree::find(const kube::ObjectRef& ref) const {
  const auto found = owners_.find(ref);
  return found == owners_.end() ? nullptr : &found->second;
}

const kube::Selector* OwnerTree::selects(const kube::ObjectRef& target) const {
  const auto found = selecting_.find(target);
  return found == selecting_.end() ? nullptr : &found->second;
}

std::vector<std::pair<kube::ObjectRef, const OwnerTree::Owner*>> OwnerTree::descend(
    const kube::ObjectRef& top) const {
  std::vector<std::pair<kube::ObjectRef, const Owner*>> all;
  if (const auto* const owner = find(top)) all.emplace_back(top, owner);
  for (std::size_t next = 0; next < all.size(); ++next) {
    for (const auto& child : all[next].second->children) {
      // An owner has one parent, so a cycle can only lead back to the top.
      if (child != top) all.emplace_back(child, find(child));
    }
  }
  return all;
}

kube::VpaPtr OwnerTree::controller_of(const kube::ObjectRef& owner) const {
  kube::VpaPtr winner;
  kube::VpaPtr from_policy;
  bool has_hand_written = false;
  climb(owner, [&](const kube::ObjectRef&, const Owner& ancestor) {
    for (const auto& vpa : ancestor.vpas) {
      has_hand_written |= !vpa->is_from_policy();
      auto& first = vpa->is_from_policy() ? from_policy : winner;
      if (!first && acts(*vpa)) first = vpa;
    }
  });
  return has_hand_written ? winner : from_policy;
}

kube::ObjectRef OwnerTree::root_of(const kube::ObjectRef& owner) const {
  const auto* root = &owner;
  climb(owner, [&](const kube::ObjectRef& ref, const Owner& ancestor) {
    if (ancestor.workload) root = &ref;
  });
  return *root;
}

}  // namespace plumb::sizing
