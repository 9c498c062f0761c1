#include "sizing/update/room_account.hpp"

#include <algorithm>

namespace plumb::sizing {

void RoomAccount::allow_one_per_node(std::span<const kube::PodPtr> pods) {
  occupied_.emplace();
  for (const auto& pod : pods) {
    if (pod->is_live()) occupied_->insert(pod->node);
  }
}

std::optional<Name> RoomAccount::node_for(const kube::Pod* leaving,
                                          const PerResource<Amount>& size) const {
  if (const auto own = leaving ? free_.find(leaving->node) : free_.end(); own != free_.end()) {
    // On a node that seems overcommitted, the pod has still been given its own request.
    auto room = requests_of(*leaving);
    for (const auto resource : all_resources)
      room[resource].value += std::max(own->second[resource], Amount{}).value;
    if (fits(size, room)) return own->first;
  }
  return other_node_for(leaving, size);
}

std::optional<Name> RoomAccount::other_node_for(const kube::Pod* leaving,
                                                const PerResource<Amount>& size) const {
  if (leaving && !leaving->pinned_to.empty()) return std::nullopt;
  const auto other = std::ranges::find_if(free_, [&](const auto& node) {
    return fits(size, node.second) && !(leaving && node.first == leaving->node) &&
           !(occupied_ && occupied_->contains(node.first));
  });
  return other == free_.end() ? std::nullopt : std::optional{other->first};
}

bool RoomAccount::would_free_room_for(const kube::Pod& leaving,
                                      const PerResource<Amount>& size) const {
  return node_for(&leaving, size) == leaving.node &&
         (occupied_ || !fits(size, free_.at(leaving.node)));
}

void RoomAccount::charge(const kube::Pod* leaving, const PerResource<Amount>& size) {
  const auto node = node_for(leaving, size);
  const auto own = leaving ? free_.find(leaving->node) : free_.end();
  for (const auto resource : all_resources) {
    if (own != free_.end()) own->second[resource].value += requests_of(*leaving)[resource].value;
    if (node) free_[*node][resource].value -= size[resource].value;
  }
  if (!occupied_) return;
  if (leaving) occupied_->erase(leaving->node);
  if (node) occupied_->insert(*node);
}

}  // namespace plumb::sizing
