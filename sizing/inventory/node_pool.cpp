#include "sizing/inventory/node_pool.hpp"

#include <algorithm>
#include <tuple>

#include "kube/api/kinds.hpp"
#include "sizing/inventory/node_load.hpp"

namespace plumb::sizing {
namespace {

bool takes_room(const kube::Pod& pod) {
  return is_daemon(pod) && !pod.node.empty() && !pod.has_finished();
}

bool have_one_owner(const kube::Pod& a, const kube::Pod& b) {
  return a.meta.key.ns == b.meta.key.ns && a.controller == b.controller;
}

bool is_from_karpenter(const kube::Node& node) {
  return node.labels.find("karpenter.sh/nodepool") ||
         node.labels.find("karpenter.sh/provisioner-name");
}

bool is_within(const kube::NodeRoom& room, std::span<const kube::NodeRoom> others) {
  return std::ranges::any_of(others, [&](const kube::NodeRoom& other) {
    return room.free.cpu <= other.free.cpu && room.free.memory <= other.free.memory;
  });
}

void add_room(NodeRooms& rooms, const kube::NodeRoom& room) {
  if (!has_reported(room.allocatable) || is_within(room, rooms)) return;
  rooms.push_back(room);
  keep_largest(rooms);
}

}  // namespace

bool is_daemon(const kube::Pod& pod) {
  return pod.controller && kube::builtin_kind(*pod.controller) == &kube::kinds::daemon_set;
}

void keep_largest(NodeRooms& rooms) {
  std::ranges::sort(rooms, std::greater{}, [](const kube::NodeRoom& room) {
    return std::tuple{room.free.cpu, room.free.memory, room.seen};
  });
  // By falling CPU, a room is worth keeping only if it has more memory than all before it.
  std::optional<Amount> most_memory;
  std::erase_if(rooms, [&](const kube::NodeRoom& room) {
    if (room.free.memory <= most_memory) return true;
    most_memory = room.free.memory;
    return false;
  });
}

void NodePool::set(const Name& name, const kube::NodePtr& node) {
  const auto known = nodes_.find(name);
  if (known != nodes_.end() && is_from_karpenter(*known->second)) --karpenter_nodes_;
  if (node && is_from_karpenter(*node)) ++karpenter_nodes_;
  if (!node) {
    has_changed_ |= nodes_.erase(name) > 0;
  } else if (known == nodes_.end() || known->second->allocatable != node->allocatable ||
             known->second->cpu_capacity != node->cpu_capacity ||
             known->second->labels != node->labels || known->second->taints != node->taints) {
    nodes_[name] = node;
    has_changed_ = true;
  }
}

void NodePool::link(const kube::PodPtr& pod) {
  if (!takes_room(*pod)) return;
  auto& [pods, requested] = daemons_[pod->node];
  pods.push_back(pod);
  for (const auto resource : all_resources)
    requested[resource].value += requests_of(*pod)[resource].value;
  has_changed_ = true;
}

void NodePool::unlink(const kube::PodPtr& pod) {
  if (!takes_room(*pod)) return;
  auto& [pods, requested] = daemons_[pod->node];
  std::erase(pods, pod);
  for (const auto resource : all_resources)
    requested[resource].value -= requests_of(*pod)[resource].value;
  if (pods.empty()) daemons_.erase(pod->node);
  has_changed_ = true;
}

kube::NodeRoom NodePool::room_on(const kube::Node& node, const kube::Pod* daemon) const {
  kube::NodeRoom room{node.allocatable, node.allocatable};
  const auto found = daemons_.find(node.meta.key.name);
  if (found == daemons_.end()) return room;
  const auto& [pods, requested] = found->second;
  for (const auto resource : all_resources) {
    auto free = node.allocatable[resource].value - requested[resource].value;
    if (daemon) {
      for (const auto& pod : pods)
        free += have_one_owner(*pod, *daemon) ? requests_of(*pod)[resource].value : 0;
    }
    room.free[resource] = std::max(Amount{}, Amount{free});
  }
  return room;
}

NodeRooms NodePool::measure(const Name& placement) const {
  const kube::Placement rules{placement};
  NodeRooms rooms;
  for (const auto& [name, node] : nodes_) {
    if (rules.allows(*node)) add_room(rooms, room_on(*node, nullptr));
  }
  return rooms;
}

std::shared_ptr<const NodeRooms> NodePool::rooms_for(const kube::Pod& pod) const {
  auto& answer = answers_[pod.placement];
  if (!answer) answer = std::make_shared<const NodeRooms>(measure(pod.placement));
  return answer;
}

std::shared_ptr<const NodeRooms> NodePool::rooms_beside(
    std::span<const kube::PodPtr> daemons) const {
  NodeRooms rooms;
  for (const auto& pod : daemons) {
    const auto node = nodes_.find(pod->node);
    if (node != nodes_.end() && takes_room(*pod))
      add_room(rooms, room_on(*node->second, pod.get()));
  }
  return std::make_shared<const NodeRooms>(std::move(rooms));
}

void NodePool::add_rooms_in_use(std::span<const kube::PodPtr> pods, const NodeRooms& known,
                                NodeRooms& in_use) const {
  for (const auto& pod : pods) {
    const auto node = nodes_.find(pod->node);
    if (node == nodes_.end() || !pod->is_live()) continue;
    const auto room = room_on(*node->second, nullptr);
    if (!is_within(room, known)) add_room(in_use, room);
  }
}

std::optional<OwnNode> NodePool::own_node_of(const kube::Pod& pod) const {
  const auto node = nodes_.find(pod.pinned_to);
  if (node == nodes_.end() || !has_reported(node->second->allocatable)) return std::nullopt;
  return OwnNode{pod.pinned_to, room_on(*node->second, &pod).free};
}

bool NodePool::refresh(std::size_t most_kept) {
  if (answers_.size() > most_kept) {
    answers_.clear();
    return true;
  }
  if (!std::exchange(has_changed_, false)) return false;
  bool any_changed = false;
  for (auto& [placement, answer] : answers_) {
    auto rooms = measure(placement);
    if (rooms == *answer) continue;
    answer = std::make_shared<const NodeRooms>(std::move(rooms));
    any_changed = true;
  }
  return any_changed;
}

}  // namespace plumb::sizing
