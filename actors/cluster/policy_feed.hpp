#pragma once

#include <unordered_set>

#include "messages/cluster.hpp"

namespace plumb::actors {

/// Makes the cluster index's messages to the policy controller.
class PolicyFeed {
 public:
  /// The next message has everything.
  void restart() { *this = {}; }
  void resend(std::span<const Name> namespaces) {
    waiting_.insert(namespaces.begin(), namespaces.end());
  }

  /// Nothing if nothing has changed. `failing_watch` is as in `SharedInventory`.
  std::optional<msg::PoliciesChanged> next(const sizing::Inventory& inventory,
                                           const sizing::Inventory::PolicyChanges& changes,
                                           const kube::Kind* failing_watch);

 private:
  std::unordered_set<Name> waiting_;
  /// Of the policies in the last message. Unset before the first.
  std::optional<std::uint64_t> fingerprint_;
  const kube::Kind* unknown_kind_ = nullptr;
  bool has_sent_namespaces_ = false;
};

}  // namespace plumb::actors
