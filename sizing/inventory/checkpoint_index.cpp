#include "sizing/inventory/checkpoint_index.hpp"

#include <tuple>

#include "sizing/inventory/erase_under.hpp"

namespace plumb::sizing {
namespace {

template <class Key>
using Index = std::unordered_multimap<Key, kube::CheckpointPtr>;

template <class Key>
std::vector<kube::CheckpointPtr> all_under(const Index<Key>& index, const Key& key) {
  std::vector<kube::CheckpointPtr> found;
  for (auto [at, end] = index.equal_range(key); at != end; ++at) found.push_back(at->second);
  return found;
}

/// Upstream's names can collide and Plumb then picks another, so a container may have two.
std::vector<kube::CheckpointPtr> latest_of_each(std::vector<kube::CheckpointPtr> checkpoints) {
  std::ranges::sort(checkpoints, std::greater{}, [](const kube::CheckpointPtr& one) {
    return std::tie(one->container, one->history.saved_at, one->meta.key.name);
  });
  const auto older = std::ranges::unique(checkpoints, {}, &kube::Checkpoint::container);
  checkpoints.erase(older.begin(), older.end());
  std::erase_if(checkpoints, [](const auto& one) { return one->container.empty(); });
  return checkpoints;
}

/// This happens if another VPA continued the history while the VPA of `own` did not exist.
bool has_newer_history(const kube::Checkpoint& other, const kube::Checkpoint& own) {
  return own.defect.empty() && other.history.sample_count > own.history.sample_count &&
         other.history.last_sample > own.history.last_sample;
}

kube::SizeRecordPtr latest_sizes_in(std::span<const kube::CheckpointPtr> checkpoints) {
  kube::SizeRecordPtr latest;
  for (const auto& checkpoint : checkpoints) {
    const auto& sizes = checkpoint->history.sizes;
    if (sizes && (!latest || sizes->revision > latest->revision)) latest = sizes;
  }
  return latest;
}

}  // namespace

kube::CheckpointPtr CheckpointIndex::set(const Name& name, const kube::CheckpointPtr& checkpoint) {
  kube::CheckpointPtr old;
  if (const auto known = by_name_.extract(name)) {
    old = known.mapped();
    erase_under(by_vpa_, old->vpa, old);
    if (old->history.target) erase_under(by_target_, *old->history.target, old);
  }
  if (checkpoint) {
    by_name_.emplace(name, checkpoint);
    by_vpa_.emplace(checkpoint->vpa, checkpoint);
    if (checkpoint->history.target) by_target_.emplace(*checkpoint->history.target, checkpoint);
  }
  return old;
}

void CheckpointIndex::keep_target_of(const kube::Vpa& vpa) {
  for (const auto& checkpoint : all_under(by_vpa_, vpa.meta.key.name)) {
    if (checkpoint->history.target || !checkpoint->defect.empty()) continue;
    auto with_target = *checkpoint;
    with_target.history.target = vpa.spec.target;
    set(checkpoint->meta.key.name,
        std::make_shared<const kube::Checkpoint>(std::move(with_target)));
  }
}

bool CheckpointIndex::has_earlier_target(const kube::Vpa& vpa) const {
  const auto [first, last] = by_vpa_.equal_range(vpa.meta.key.name);
  return std::any_of(first, last,
                     [&](const auto& one) { return !one.second->is_about(vpa.spec.target); });
}

void CheckpointIndex::describe(VpaView& view) const {
  const auto& target = view.vpa->spec.target;
  for (auto& own : latest_of_each(all_under(by_vpa_, view.key().name))) {
    auto& list = own->is_about(target) ? view.checkpoints : view.earlier_checkpoints;
    list.push_back(std::move(own));
  }
  view.sizes = latest_sizes_in(view.checkpoints);
  if (!target) return;
  auto others = all_under(by_target_, *target);
  // A VPA that replaces another continues with its sizes too, even if one of its name existed
  // before.
  const bool has_saved = std::ranges::any_of(view.checkpoints, [&](const auto& own) {
    return own->history.saved_at >= view.vpa->meta.created;
  });
  if (!view.sizes || (!has_saved && latest_sizes_in(others))) view.sizes = latest_sizes_in(others);
  for (auto& other : latest_of_each(std::move(others))) {
    const auto own =
        std::ranges::find(view.checkpoints, other->container, &kube::Checkpoint::container);
    if (own == view.checkpoints.end()) {
      view.checkpoints.push_back(std::move(other));
    } else if (has_newer_history(*other, **own)) {
      view.earlier_checkpoints.push_back(std::exchange(*own, std::move(other)));
    }
  }
}

}  // namespace plumb::sizing
