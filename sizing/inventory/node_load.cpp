#include "sizing/inventory/node_load.hpp"

#include <algorithm>

#include "sizing/limits/violation.hpp"

namespace plumb::sizing {

PerResource<Amount> requests_of(const kube::Pod& pod,
                                std::span<const kube::ContainerChange> changes) {
  constexpr Amount beyond_any_node{1'000'000'000'000'000};
  return {std::min(pod_total(pod, changes, Resource::cpu, Side::request), beyond_any_node),
          std::min(pod_total(pod, changes, Resource::memory, Side::request), beyond_any_node)};
}

/// A terminating pod is about to give its room back.
NodeLoad::Claim NodeLoad::claim_of(const kube::Pod* pod) {
  return pod && pod->is_live() && !pod->node.empty() ? Claim{pod->node, requests_of(*pod)}
                                                     : Claim{};
}

void NodeLoad::add(const Claim& claim, int sign) {
  if (claim.node.empty()) return;
  auto& requested = requested_[claim.node];
  for (const auto resource : all_resources)
    requested[resource].value += sign * claim.requests[resource].value;
  if (requested == PerResource<Amount>{}) requested_.erase(claim.node);
}

void NodeLoad::replace(const kube::Pod* old, const kube::Pod* fresh) {
  add(claim_of(fresh), +1);
  add(claim_of(old), -1);
}

void NodeLoad::set_ignored(const kube::ObjectKey& key, const kube::Pod* pod) {
  if (const auto old = ignored_.extract(key)) add(old.mapped(), -1);
  const auto claim = claim_of(pod);
  if (!claim.node.empty()) ignored_.emplace(key, claim);
  add(claim, +1);
}

PerResource<Amount> NodeLoad::free_on(const kube::Node& node) const {
  auto free = node.allocatable;
  if (const auto found = requested_.find(node.meta.key.name); found != requested_.end()) {
    for (const auto resource : all_resources) free[resource].value -= found->second[resource].value;
  }
  return free;
}

std::optional<FreeRoom> NodeLoad::free_room(
    const RoomQuery& query, const std::unordered_map<Name, kube::NodePtr>& nodes) const {
  const auto is_known = [](const auto& entry) { return has_reported(entry.second->allocatable); };
  if (std::ranges::none_of(nodes, is_known)) return std::nullopt;
  const bool is_pinned = !query.like.pinned_to.empty();
  const kube::Placement placement{query.like.placement};
  FreeRoom rooms;
  for (const auto& pod : query.pods) {
    const auto node = nodes.find(pod->node);
    if (node != nodes.end() && placement.allows(*node->second))
      rooms.try_emplace(pod->node, free_on(*node->second));
  }
  const auto enough = rooms.size() + (is_pinned ? 0 : query.pods.size());
  for (auto node = nodes.begin(); node != nodes.end() && rooms.size() < enough; ++node) {
    const auto free = free_on(*node->second);
    if (fits(query.size, free) && placement.allows(*node->second))
      rooms.try_emplace(node->first, free);
  }
  return rooms;
}

}  // namespace plumb::sizing
