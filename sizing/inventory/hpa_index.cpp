#include "sizing/inventory/hpa_index.hpp"

#include "sizing/inventory/erase_under.hpp"

namespace plumb::sizing {
namespace {

std::ptrdiff_t live_pods_below(const kube::ObjectRef& top, const OwnerTree& tree) {
  std::ptrdiff_t count = 0;
  for (const auto& [ref, owner] : tree.descend(top))
    count += std::ranges::count_if(owner->pods, &kube::Pod::is_live);
  return count;
}

}  // namespace

kube::HpaPtr HpaIndex::set(const Name& name, const kube::HpaPtr& hpa) {
  kube::HpaPtr old;
  if (const auto known = by_name_.extract(name)) {
    old = known.mapped();
    erase_under(by_target_, old->spec.target, old);
  }
  if (hpa) {
    by_name_.emplace(name, hpa);
    by_target_.emplace(hpa->spec.target, hpa);
  }
  return old;
}

std::vector<ScalingHpa> HpaIndex::around(const kube::ObjectRef& owner,
                                         const OwnerTree& tree) const {
  std::vector<ScalingHpa> found;
  if (empty()) return found;
  const auto add_those_of = [&](const kube::ObjectRef& ref) {
    for (auto [at, end] = by_target_.equal_range(ref); at != end; ++at) {
      // One of the two is below the other, so the same number of pods means the same pods.
      found.push_back(
          {at->second, ref == owner || live_pods_below(ref, tree) == live_pods_below(owner, tree)});
    }
  };
  tree.climb(owner, [&](const kube::ObjectRef& ref, const OwnerTree::Owner&) {
    if (ref != owner) add_those_of(ref);
  });
  for (const auto& [ref, below] : tree.descend(owner)) add_those_of(ref);
  std::ranges::sort(found, {}, [](const ScalingHpa& one) { return one.hpa->meta.key.name.view(); });
  return found;
}

bool HpaIndex::has_unknown_custom_target(const OwnerTree& tree) const {
  return std::ranges::any_of(by_target_, [&](const auto& entry) {
    return !kube::builtin_kind(entry.first) && !tree.find(entry.first);
  });
}

}  // namespace plumb::sizing
