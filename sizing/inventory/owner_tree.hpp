#pragma once

#include <algorithm>
#include <set>
#include <unordered_map>
#include <vector>

#include "kube/api/custom_owner.hpp"
#include "kube/api/pod.hpp"
#include "kube/api/selector.hpp"
#include "kube/api/vpa.hpp"
#include "kube/api/workload.hpp"

template <>
struct std::hash<plumb::kube::ObjectRef> {
  std::size_t operator()(const plumb::kube::ObjectRef& ref) const noexcept {
    return ref.kind.hash() * 31 + ref.name.hash();
  }
};

namespace plumb::sizing {

/// Who owns whom in one namespace, and which VPAs target each owner.
///
/// This is the one answer to "which VPAs match this pod?" and "which of them controls it?".
class OwnerTree {
 public:
  /// Anything that owns a pod or a workload, or is a VPA's target. It need not exist.
  struct Owner {
    /// Null for a custom kind, and for a built-in one that is not in the cache.
    kube::WorkloadPtr workload;
    /// Only for a custom kind, once it has been read.
    std::unique_ptr<const kube::CustomOwner> reading;
    std::vector<kube::ObjectRef> children;
    std::vector<kube::PodPtr> pods;
    /// Set while the owner wants pods and has none.
    kube::PodPtr last_pod;
    /// The owner's UID, from the ownerReference of its latest live pod.
    Name uid_in_pods;
    /// The oldest first.
    std::vector<kube::VpaPtr> vpas;

    kube::PodPtr any_pod() const { return pods.empty() ? last_pod : pods.back(); }
    bool wants_pods() const { return workload && workload->wanted_pods > 0; }
    bool owns_nothing() const { return children.empty() && pods.empty(); }
    const kube::ObjectRef* parent() const {
      if (workload && workload->controller) return &*workload->controller;
      return reading && reading->controller ? &*reading->controller : nullptr;
    }
  };

  /// Real chains have two or three links. The limit also ends a cycle.
  static constexpr int longest_chain = 8;

  void link(const kube::PodPtr& pod);
  void unlink(const kube::PodPtr& pod);
  void link(const kube::VpaPtr& vpa);
  void unlink(const kube::VpaPtr& vpa);
  /// Null removes the workload.
  void set_workload(const kube::ObjectRef& ref, kube::WorkloadPtr workload);
  /// Ignored if nothing refers to the owner any more.
  void set_reading(const kube::ObjectRef& ref, kube::CustomOwner reading);

  const Owner* find(const kube::ObjectRef& ref) const;
  const std::unordered_map<kube::ObjectRef, Owner>& owners() const { return owners_; }

  /// Visits `start` and its ancestors, the nearest first.
  template <class Visitor>
  void climb(const kube::ObjectRef& start, const Visitor& visit) const {
    std::array<const Owner*, longest_chain> seen{};
    const kube::ObjectRef* ref = &start;
    for (auto& slot : seen) {
      const auto* const owner = ref ? find(*ref) : nullptr;
      if (!owner || std::ranges::count(seen, owner) > 0) return;
      slot = owner;
      visit(*ref, *owner);
      ref = owner->parent();
    }
  }

  /// `top` and everything below it.
  std::vector<std::pair<kube::ObjectRef, const Owner*>> descend(const kube::ObjectRef& top) const;

  /// Every VPA that targets an ancestor of the pod matches it, and so does one that `selects` it.
  template <class Visitor>
  void for_each_match(const kube::Pod& pod, const Visitor& visit) const {
    const auto visit_vpas = [&](const kube::ObjectRef&, const Owner& owner) {
      for (const auto& vpa : owner.vpas) visit(*vpa);
    };
    if (pod.controller) climb(*pod.controller, visit_vpas);
    for (const auto& [ref, selector] : selecting_) {
      if (selector.matches(pod.labels)) visit_vpas(ref, *find(ref));
    }
  }

  /// The selector by which a custom target that owns nothing finds its pods; otherwise null. Its
  /// pods' owners are then custom too, and Plumb may not read who owns those. Such a target gets a
  /// recommendation but controls no pod.
  const kube::Selector* selects(const kube::ObjectRef& target) const;

  /// The VPA that sizes the pods of `owner`: the oldest that acts, on the nearest ancestor. A
  /// policy's VPA yields to any hand-written one, even before it has been removed.
  kube::VpaPtr controller_of(const kube::ObjectRef& owner) const;

  /// The owners of a custom kind that own something or are a target, whether or not they exist.
  const std::set<kube::ObjectRef>& custom_owners() const { return custom_; }
  /// The custom owners that a VPA targets, and that own nothing.
  const std::set<kube::ObjectRef>& idle_custom_targets() const { return idle_custom_targets_; }
  bool has_custom_target() const { return custom_targets_ > 0; }

  /// Those that have become custom owners since the last call, or whose controller may matter now.
  std::set<kube::ObjectRef> take_new_custom_owners() { return std::exchange(new_custom_, {}); }

  /// The highest built-in ancestor, or `owner` itself. Usage without a VPA is kept under it.
  kube::ObjectRef root_of(const kube::ObjectRef& owner) const;

 private:
  void move(const kube::ObjectRef& ref, const std::optional<kube::ObjectRef>& from,
            const std::optional<kube::ObjectRef>& to);
  /// Drops an owner that nothing refers to, and updates `selecting_` and `custom_`.
  void prune(const kube::ObjectRef& ref);
  /// Returns the owner's parent if the owner was dropped.
  std::optional<kube::ObjectRef> prune_one(const kube::ObjectRef& ref);
  void index_if_custom(const kube::ObjectRef& ref, const Owner& owner);

  std::unordered_map<kube::ObjectRef, Owner> owners_;
  std::unordered_map<kube::ObjectRef, kube::Selector> selecting_;
  std::set<kube::ObjectRef> custom_;
  std::set<kube::ObjectRef> new_custom_;
  std::set<kube::ObjectRef> idle_custom_targets_;
  std::int64_t custom_targets_ = 0;
};

/// Whether the VPA changes pods at all. One that only recommends never takes a pod from another.
bool acts(const kube::Vpa& vpa);

}  // namespace plumb::sizing
