#include "sizing/recommender/safeguards.hpp"

#include <algorithm>

#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/recommender/hpa_conditions.hpp"
#include "sizing/recommender/recommend.hpp"
#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

/// A node autoscaler removes the large nodes whenever they are idle, and the cap must not follow.
constexpr Duration nodes_remembered_for = 24h;
constexpr std::size_t most_rooms = 8;

/// Keeps a smaller node if it was seen later, because the larger one expires first.
void drop_smaller_nodes(NodeRooms& rooms) {
  const auto all = rooms;
  std::erase_if(rooms, [&](const kube::NodeRoom& room) {
    return std::ranges::any_of(all, [&](const kube::NodeRoom& other) {
      return other.free != room.free && other.free.cpu >= room.free.cpu &&
             other.free.memory >= room.free.memory && other.seen >= room.seen;
    });
  });
  if (rooms.size() > most_rooms) keep_largest(rooms);
  // The first and the last are the largest in CPU and in memory.
  while (rooms.size() > most_rooms) rooms.erase(rooms.begin() + std::ssize(rooms) / 2);
}

void note_node_cap(const NodeCap& cap, const kube::Recommendation& before,
                   const kube::Recommendation& after, Derivation& derivation) {
  for (std::size_t index = 0; index < after.size(); ++index) {
    const auto& entry = after[index];
    for (const auto resource : all_resources) {
      if (entry.target[resource] == before[index].target[resource]) continue;
      const StepRecorder recorder{&derivation, entry.container, resource};
      recorder.add("nodeCap",
                   fmt::format("lowered so that the pod fits the largest node, which has {} free",
                               recorder.show(*cap.room[resource])),
                   kube::amount_in(entry.target, resource));
    }
  }
}

}  // namespace

void Safeguards::raise_floor(const Name& container, const kube::OomFloor& floor) {
  const auto known = std::ranges::find(floors_, container, &decltype(floors_)::value_type::first);
  if (known == floors_.end()) {
    floors_.emplace_back(container, floor);
  } else if (floor > known->second) {
    known->second = floor;
  }
}

void Safeguards::note_bump(const OomBump& bump, const RecommenderRules& rules, Time now) {
  if (hpa_) hpa_->note_oom(bump.oom.container, bump.peak, now);
  if (proportion_) proportion_->note_bump(bump, rules);
  if (rules.oom_floor_lasts <= 0s) return;
  const auto current = floor_of(bump.oom.container).value_or(kube::OomFloor{}).memory;
  raise_floor(bump.oom.container, {std::max(current, bump.peak), now, bump.oom.cause});
}

/// The latest reading of a size of node replaces an earlier one, since DaemonSets come and go.
void Safeguards::remember(const kube::NodeRoom& room) {
  const auto is_alike = [&](const auto& known) { return known.allocatable == room.allocatable; };
  const auto is_as_new = [&](const auto& known) {
    return known == room || (is_alike(known) && known.seen > room.seen);
  };
  if (std::ranges::any_of(rooms_, is_as_new)) return;
  std::erase_if(rooms_,
                [&](const auto& known) { return is_alike(known) && known.seen < room.seen; });
  rooms_.push_back(room);
}

void Safeguards::follow_nodes(const VpaView& view, Time now) {
  if (const auto* const pod = view.newest_pod()) {
    // A DaemonSet is capped by the nodes that its pods are on, whatever the pods tolerate.
    const auto chosen_by = is_daemon(*pod) ? "" : pod->placement.view();
    const auto placement = static_cast<std::uint32_t>(stable_hash(chosen_by));
    if (std::exchange(placement_, placement) != placement) rooms_.clear();
  }
  for (const auto& checkpoint : view.checkpoints) {
    const auto& saved = checkpoint->history.safeguards;
    if (placement_ == 0) placement_ = saved.placement;
    if (saved.placement == placement_)
      std::ranges::for_each(saved.rooms, [this](const auto& room) { remember(room); });
  }
  for (auto room : view.rooms ? *view.rooms : NodeRooms{}) {
    room.seen = now;
    remember(room);
  }
  std::erase_if(rooms_,
                [&](const kube::NodeRoom& room) { return now - room.seen > nodes_remembered_for; });
  drop_smaller_nodes(rooms_);
}

void Safeguards::follow_hpas(const VpaView& view, Time now) {
  if (!hpa_ && HpaSizer::concerns(view)) hpa_ = std::make_unique<HpaSizer>(view);
  if (!hpa_) return;
  for (const auto& [container, floor] : floors_)
    hpa_->note_oom(container, floor.memory, floor.since);
  hpa_->observe(view, now);
  if (view.hpas.empty() && hpa_->demand().empty()) hpa_.reset();
}

void Safeguards::observe(const VpaView& view, const RecommenderRules& rules, Time now) {
  const auto has_expired = [&](const kube::OomFloor& floor) {
    return now - floor.since >= rules.oom_floor_lasts;
  };
  std::erase_if(floors_, [&](const auto& entry) { return has_expired(entry.second); });
  for (const auto& checkpoint : view.checkpoints) {
    const auto& floor = checkpoint->history.safeguards.oom_floor;
    if (floor && rules.oom_floor_lasts > 0s && !has_expired(*floor))
      raise_floor(checkpoint->container,
                  {floor->memory, std::min(floor->since, now), floor->cause});
  }
  if (rules.caps_to_nodes) follow_nodes(view, now);
  follow_hpas(view, now);
  if (!ProportionalSizer::concerns(view)) {
    proportion_.reset();
    return;
  }
  if (!proportion_) proportion_ = std::make_unique<ProportionalSizer>(*view.vpa);
  proportion_->observe(view, now);
}

std::optional<Time> Safeguards::revisit_at() const {
  return proportion_ ? proportion_->revisit_at() : std::nullopt;
}

void Safeguards::raise_to_rules(kube::Recommendation& stated, const VpaView& view,
                                const RecommenderRules& rules) const {
  if (!proportion_) return;
  proportion_->apply(stated, view, rules, nullptr);
  yield_or_conflict(stated, view, nullptr);
  if (rules.caps_to_nodes) cap_to_nodes(stated, view, rooms_, rules.largest_node);
}

/// Raises the sizes to the proportional rules, and caps them at the largest node.
std::optional<NodeCap> Safeguards::bound(std::vector<HpaSize>& sizes,
                                         kube::Recommendation recommendation, const VpaView& view,
                                         const RecommenderRules& rules) const {
  if (sizes.empty()) return std::nullopt;
  for (auto& entry : recommendation) {
    for (const auto resource : all_resources) {
      if (const auto amount = size_for(sizes, entry.container).requests[resource]; amount.value > 0)
        entry.target[resource] = entry.uncapped_target[resource] =
            kube::quantity_of(resource, amount);
    }
  }
  if (proportion_) proportion_->apply(recommendation, view, rules, nullptr);
  const auto cap = rules.caps_to_nodes
                       ? cap_to_nodes(recommendation, view, rooms_, rules.largest_node)
                       : std::nullopt;
  for (auto& size : sizes) {
    const auto* const entry = kube::find(recommendation, size.container);
    for (const auto resource : all_resources) {
      if (auto& amount = size.requests[resource]; entry && amount.value > 0)
        amount = kube::amount_in(entry->target, resource);
    }
  }
  return cap;
}

std::vector<kube::Condition> Safeguards::apply(kube::Recommendation& recommendation,
                                               const VpaView& view, const RecommenderRules& rules,
                                               Derivation* derivation) {
  if (proportion_) ProportionalSizer::remove_previous_amounts(recommendation, view, rules);
  for (auto& entry : recommendation) {
    if (const auto floor = floor_of(entry.container))
      raise_memory_target(entry, *floor, view, rules, derivation);
  }
  std::vector<kube::Condition> conditions;
  if (proportion_) {
    proportion_->leave_out_larger_clusters(recommendation, view, rules, derivation);
    proportion_->apply(recommendation, view, rules, derivation);
    proportion_->add_conditions(conditions);
  }
  if (auto conflict = yield_or_conflict(recommendation, view, derivation))
    conditions.push_back(std::move(*conflict));
  std::optional<NodeCap> cap;
  if (rules.caps_to_nodes) {
    const auto uncapped = derivation ? recommendation : kube::Recommendation{};
    cap = cap_to_nodes(recommendation, view, rooms_, rules.largest_node);
    if (cap && derivation) note_node_cap(*cap, uncapped, recommendation, *derivation);
  }
  if (fits_to_hpas(view)) {
    auto sizes = hpa_->sizes(recommendation, view, rules, derivation);
    if (const auto own_cap = bound(sizes, recommendation, view, rules)) cap = own_cap;
    conditions.push_back(sized_for_hpa(view, sizes));
    hpa_->note_stated(std::move(sizes));
  }
  if (cap) conditions.push_back(condition("CappedByNodeSize", true, "LargestNode", describe(*cap)));
  return conditions;
}

std::optional<kube::OomFloor> Safeguards::floor_of(const Name& container) const {
  const auto known = std::ranges::find(floors_, container, &decltype(floors_)::value_type::first);
  return known == floors_.end() ? std::nullopt : std::optional{known->second};
}

kube::SavedSafeguards Safeguards::save(const Name& container) const {
  return {floor_of(container), rooms_, placement_};
}

}  // namespace plumb::sizing
