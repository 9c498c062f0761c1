#include "sizing/update/room_check.hpp"

#include "sizing/pod/boost.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/update/unready_pods.hpp"

namespace plumb::sizing {
namespace {

bool has_found_no_node_lately(const kube::VpaStatus& status) {
  const auto previous = previous_size_in(status);
  return previous && previous->size.failures > 0;
}

}  // namespace

RoomCheck::RoomCheck(const PlanInputs& inputs, PlanClock& clock)
    : in_(inputs), clock_(clock), has_failed_(has_found_no_node_lately(in_.vpa().status)) {}

/// A new node is no use to a DaemonSet. After a failure, the last available pod may not risk it.
bool RoomCheck::could_use_new_node(const kube::Pod& pod, const Budget& budget) const {
  return pod.pinned_to.empty() && (!has_failed_ || budget.available() > 1);
}

bool RoomCheck::gets_new_node(const kube::Pod& pod, const Budget& budget) const {
  if (!in_.cluster.free_room || !could_use_new_node(pod, budget)) return false;
  const auto on_demand = in_.rules.nodes_on_demand;
  return on_demand == NodesOnDemand::yes ||
         (on_demand == NodesOnDemand::detect && in_.cluster.has_node_autoscaler());
}

std::optional<Hold> RoomCheck::hold_on(const Action& eviction, const Budget& budget) {
  const auto& pod = *eviction.pod;
  const auto& policy = budget.group().pod_policy();
  if (pod.node.empty()) return std::nullopt;
  const bool needs_no_room = gets_new_node(pod, budget);
  if (needs_no_room && !policy.may_need_same_node) return std::nullopt;
  const auto* const room = room_for(eviction, budget.group());
  if (!room) {
    if (policy.misscheduled_pods == 0) return std::nullopt;
    return holds::NodeUnschedulable{.daemon_set = budget.owner()};
  }
  const auto size = size_of_replacement(eviction);
  const bool is_tied = !pod.pinned_to.empty() || policy.may_need_same_node;
  const bool is_schedulable = room->accepts_pods_on(pod.node);
  if (const auto* const competitor =
          is_schedulable && !needs_no_room ? competitor_for(pod, *room) : nullptr)
    return holds::PodUnschedulable{competitor->meta.key.name};
  if (is_schedulable && pod.pinned_to.empty() &&
      in_.rules.nodes_on_demand == NodesOnDemand::unknown)
    return std::nullopt;
  if ((is_schedulable || !is_tied) && (needs_no_room || room->has_room(&pod, size)))
    return std::nullopt;
  // No new view is sent when a node changes.
  clock_.revisit_in(15s);
  if (!is_schedulable) return holds::NodeUnschedulable{.node = pod.node, .is_only_node = is_tied};
  return holds::NoNodeHasRoom{size, pod.pinned_to, could_use_new_node(pod, budget),
                              eviction.need.after_oom};
}

/// An unschedulable pod of another revision that would take the room that this pod frees.
const kube::Pod* RoomCheck::competitor_for(const kube::Pod& pod, const RoomAccount& room) const {
  for (const auto& group : in_.view.groups) {
    if (group.owner == pod.controller) continue;
    for (const auto& other : group.pods) {
      if (other->is_live() && other->unschedulable_since &&
          room.would_free_room_for(pod, requests_of(*other)))
        return other.get();
    }
  }
  return nullptr;
}

bool RoomCheck::has_room_elsewhere(const Action& eviction, const Budget& budget) {
  if (budget.group().pod_policy().may_need_same_node && !is_down_after_oom(eviction)) return false;
  if (gets_new_node(*eviction.pod, budget)) return true;
  const auto* const room = room_for(eviction, budget.group());
  if (!room) return false;
  if (room->has_room_elsewhere(*eviction.pod, size_of_replacement(eviction))) return true;
  clock_.revisit_in(15s);
  return false;
}

void RoomCheck::charge(const Action& eviction, const PodGroup& group) {
  if (auto* const room = eviction.pod->node.empty() ? nullptr : room_for(eviction, group))
    room->charge(eviction.pod.get(), size_of_replacement(eviction));
}

/// Pods that are unscheduled or yet to be created get their room first.
RoomAccount* RoomCheck::room_for(const Action& eviction, const PodGroup& group) {
  if (!in_.cluster.free_room) return nullptr;
  const auto [entry, is_new] = rooms_.try_emplace(group.owner);
  auto& room = entry->second;
  if (!is_new) return room ? &*room : nullptr;
  const auto size = size_of_replacement(eviction);
  auto free = in_.cluster.free_room({*eviction.pod, size, group.pods});
  if (!free) return nullptr;
  room.emplace(std::move(*free));
  if (group.pod_policy().pods_exclude_each_other) room->allow_one_per_node(group.pods);
  auto missing = group.wanted_pods.value_or(0);
  for (const auto& pod : group.pods) {
    if (!pod->is_live()) continue;
    --missing;
    if (in_.tracker.is_being_evicted(*pod) && pod != eviction.pod) room->charge(pod.get(), size);
    if (pod->node.empty() && pod->pinned_to.empty()) room->charge(nullptr, requests_of(*pod));
  }
  for (; eviction.pod->pinned_to.empty() && missing > 0 && room->has_room(nullptr, size); --missing)
    room->charge(nullptr, size);
  return &*room;
}

PerResource<Amount> RoomCheck::size_of_replacement(const Action& eviction) const {
  const auto& pod = *eviction.pod;
  kube::PodPatch patch{eviction.changes};
  if (in_.vpa().spec.has_boost() && in_.view.server.can_resize(pod) && !is_boosted(pod)) {
    patch = add_boosts(patch, pod, in_.vpa().spec, *in_.view.limits, in_.rules.max_cpu_boost)
                .value_or(patch);
  }
  return requests_of(pod, patch.changes);
}

}  // namespace plumb::sizing
