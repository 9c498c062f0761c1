#include "actors/cluster/policy_feed.hpp"

#include "sizing/policy/premise.hpp"

namespace plumb::actors {

std::optional<msg::PoliciesChanged> PolicyFeed::next(
    const sizing::Inventory& inventory, const sizing::Inventory::PolicyChanges& changes,
    const kube::Kind* failing_watch) {
  msg::PoliciesChanged message{.unknown_kind = failing_watch};
  for (const auto* const kind : {&kube::kinds::name_space, &kube::kinds::sizing_policy}) {
    if (!inventory.is_complete(*kind)) message.unknown_kind = kind;
  }
  const bool has_news = std::exchange(unknown_kind_, message.unknown_kind) != message.unknown_kind;
  waiting_.insert(changes.namespaces.begin(), changes.namespaces.end());
  if (message.unknown_kind == &kube::kinds::sizing_policy) {
    // Only a namespace that the controller has been told of must be sent after its deletion.
    if (!has_sent_namespaces_) waiting_.clear();
    fingerprint_.reset();
    return has_news ? std::optional{message} : std::nullopt;
  }
  has_sent_namespaces_ = true;
  if (changes.policies || !fingerprint_) {
    message.policies = inventory.policies();
    std::uint64_t fingerprint = 0;
    for (const auto& policy : *message.policies) fingerprint += sizing::fingerprint_of(policy);
    // A new status changes nothing for any namespace.
    if (std::exchange(fingerprint_, fingerprint) != fingerprint)
      resend(inventory.namespace_names());
  }
  for (const auto& name : std::exchange(waiting_, {}))
    message.namespaces.push_back(inventory.workloads_in(name));
  if (!has_news && !message.policies && message.namespaces.empty()) return std::nullopt;
  return message;
}

}  // namespace plumb::actors
