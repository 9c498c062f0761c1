#pragma once

#include <atomic>
#include <mutex>

#include "sizing/inventory/inventory.hpp"

namespace plumb::actors {

/// The inventory, where the webhook's thread can look into it without waiting behind a mailbox.
/// The cluster index is its only writer, and holds the lock for one object at a time.
class SharedInventory {
 public:
  explicit SharedInventory(sizing::Inventory inventory) : inventory_(std::move(inventory)) {}

  /// For the cluster index alone.
  const sizing::Inventory& read() const { return inventory_; }

  template <class Edit>
  auto write(const Edit& edit) {
    const std::scoped_lock lock{mutex_};
    return edit(inventory_);
  }

  void mark_synced() { is_synced_ = true; }
  bool is_synced() const { return is_synced_; }

  /// A kind whose objects may be out of date. Null if every watch works.
  const kube::Kind* failing_watch() const { return failing_watch_; }
  void set_failing_watch(const kube::Kind* kind) { failing_watch_ = kind; }

  bool has_owner(const sizing::OwnerKey& key, const Name& uid) {
    const std::scoped_lock lock{mutex_};
    return inventory_.has_owner(key, uid);
  }

  /// Hands out immutable objects, so the pod is sized outside the lock.
  sizing::Inventory::Admission admission_for(const Name& ns, const kube::ObjectRef& owner,
                                             Time now = {}) {
    const std::scoped_lock lock{mutex_};
    return inventory_.admission_for(ns, owner, now);
  }

  std::vector<kube::QuotaPtr> quotas_in(const Name& ns) {
    const std::scoped_lock lock{mutex_};
    return inventory_.quotas_in(ns);
  }

  std::optional<sizing::OwnNode> own_node_of(const kube::Pod& pod) {
    if (pod.pinned_to.empty()) return std::nullopt;
    const std::scoped_lock lock{mutex_};
    return inventory_.own_node_of(pod);
  }

  std::optional<sizing::FreeRoom> free_room(const sizing::RoomQuery& query) {
    const std::scoped_lock lock{mutex_};
    return inventory_.free_room(query);
  }

  std::optional<std::vector<kube::DisruptionBudgetPtr>> budgets_over(const kube::Pod& pod) {
    const std::scoped_lock lock{mutex_};
    return inventory_.budgets_over(pod);
  }

  std::vector<kube::PodPtr> pods_under(const kube::DisruptionBudget& budget) {
    const std::scoped_lock lock{mutex_};
    return inventory_.pods_under(budget);
  }

  sizing::PodOwners owners_in(const Name& ns) {
    const std::scoped_lock lock{mutex_};
    return inventory_.owners_in(ns);
  }

  /// Zero if it is not known.
  std::int64_t node_count() {
    const std::scoped_lock lock{mutex_};
    return inventory_.cluster_size()[Unit::node].value_or(0);
  }

  bool has_node_autoscaler() {
    const std::scoped_lock lock{mutex_};
    return inventory_.has_node_autoscaler();
  }

 private:
  std::mutex mutex_;
  sizing::Inventory inventory_;
  std::atomic<bool> is_synced_ = false;
  std::atomic<const kube::Kind*> failing_watch_ = nullptr;
};

}  // namespace plumb::actors
