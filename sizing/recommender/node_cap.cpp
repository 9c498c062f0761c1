#include "sizing/recommender/node_cap.hpp"

#include <algorithm>

#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

using kube::amount_in;

/// The most that the container requests in any scheduled pod. Without a request its
/// limit counts, since that would become equal to the target.
Amount largest_request_on_a_node(const VpaView& view, const Name& name, Resource resource) {
  Amount largest;
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto* const container = pod.is_live() && !pod.node.empty() ? pod.find(name) : nullptr;
    if (!container) return;
    const auto& [requests, limits] = container->current();
    const auto request = amount_in(requests, resource);
    largest = std::max(largest, request > Amount{} ? request : amount_in(limits, resource));
  });
  return largest;
}

/// One resource of a pod: the recommended targets, plus the overhead and the unsized containers.
class Demand {
 public:
  Demand(kube::Recommendation& recommendation, const VpaView& view, Resource resource)
      : resource_(resource) {
    const auto& spec = view.vpa->spec;
    const auto* const pod = view.newest_pod();
    for (auto& entry : recommendation) {
      const auto* const container = pod ? pod->find(entry.container) : nullptr;
      if (!entry.target[resource] || (pod && (!container || !spec.sizes(*container)))) continue;
      const auto target = std::min(amount_in(entry.target, resource), largest_estimate);
      const auto least = amount_in(spec.policy_for(entry.container).min_allowed, resource);
      const auto running = largest_request_on_a_node(view, entry.container, resource);
      shares_.push_back({&entry, target, std::min(std::max(least, Amount{1}), target),
                         std::min(running, target)});
    }
    if (!pod) return;
    fixed_ = pod->overhead[resource];
    for (const auto& container : pod->containers) {
      const auto is_sized = [&](const Share& share) {
        return share.entry->container == container.name;
      };
      if (container.role == kube::ContainerRole::init || std::ranges::any_of(shares_, is_sized))
        continue;
      fixed_ =
          plus(fixed_, std::min(amount_in(container.spec.requests, resource), largest_estimate));
    }
  }

  /// The part of the targets that fits, up to 1.
  double fit_in(Amount free) const {
    const auto room = room_in(free);
    if (total_at(1) <= room) return 1;
    double fits = 0;
    double too_much = 1;
    for (int step = 0; step < 50; ++step) {
      const double middle = (fits + too_much) / 2;
      (total_at(middle) <= room ? fits : too_much) = middle;
    }
    return fits;
  }

  /// False if there is no need, or if the pod would not fit even with the least that it may have.
  bool shrink_to(Amount free) const {
    const auto room = room_in(free);
    const double factor = fit_in(room);
    if (factor >= 1 || total_at(factor) > room) return false;
    for (const auto& share : shares_) {
      auto& entry = *share.entry;
      const auto target = share.target_at(factor);
      // The lower bound keeps its distance, or every small move of the target would evict.
      lower(entry.lower_bound,
            std::min(target, share.scaled(amount_in(entry.lower_bound, resource_), factor)));
      lower(entry.upper_bound, std::max(target, Amount{room.value - fixed_.value}));
      lower(entry.target, target);
    }
    return true;
  }

 private:
  struct Share {
    kube::ContainerRecommendation* entry;
    Amount target;
    Amount least;
    /// The part of the target that a running pod has already.
    Amount running;

    Amount target_at(double factor) const { return std::max(scaled(target, factor), running); }

    Amount scaled(Amount amount, double factor) const {
      return std::max(times(amount, factor), least);
    }
  };

  /// Running pods prove that there is room for what they request, whatever the nodes seem to have.
  Amount room_in(Amount free) const {
    Amount running;
    for (const auto& share : shares_) running = plus(running, share.running);
    return running > Amount{} ? std::max(free, plus(fixed_, running)) : free;
  }

  Amount total_at(double factor) const {
    auto total = fixed_;
    for (const auto& share : shares_) total = plus(total, share.target_at(factor));
    return total;
  }

  void lower(kube::ResourceList& list, Amount most) const {
    if (amount_in(list, resource_) > most) list[resource_] = kube::quantity_of(resource_, most);
  }

  Resource resource_;
  std::vector<Share> shares_;
  Amount fixed_;
};

/// A new node will run the DaemonSets that all the others run.
PerResource<Amount> room_on_stated(const kube::ResourceList& stated,
                                   std::span<const kube::NodeRoom> rooms) {
  PerResource<Amount> free;
  for (const auto resource : all_resources) {
    const auto taken_on = [&](const kube::NodeRoom& room) {
      return room.allocatable[resource].value - room.free[resource].value;
    };
    const auto taken = rooms.empty() ? 0 : taken_on(std::ranges::min(rooms, {}, taken_on));
    free[resource] = stated[resource] ? Amount{amount_in(stated, resource).value - taken}
                                      : Amount{std::numeric_limits<std::int64_t>::max()};
  }
  return free;
}

}  // namespace

std::string describe(const NodeCap& cap) {
  std::vector<std::string> amounts;
  for (const auto resource : all_resources) {
    if (!cap.room[resource]) continue;
    amounts.push_back(
        fmt::format("{} of {}", kube::readable(resource, *cap.room[resource]), name_of(resource)));
  }
  return fmt::format(
      "the targets are lowered, because the largest node that these pods may use has only {} "
      "left after its DaemonSets. Add a larger node, or name one that could be added with "
      "--largest-node",
      fmt::join(amounts, " and "));
}

std::optional<NodeCap> cap_to_nodes(kube::Recommendation& recommendation, const VpaView& view,
                                    std::span<const kube::NodeRoom> rooms,
                                    const kube::ResourceList& stated) {
  const PerResource<Demand> demand{{recommendation, view, Resource::cpu},
                                   {recommendation, view, Resource::memory}};
  std::optional<PerResource<Amount>> best;
  std::pair<double, double> best_fit;
  const auto consider = [&](const PerResource<Amount>& free) {
    // Too little CPU slows a pod down, and too little memory kills it.
    const std::pair fit{demand.memory.fit_in(free.memory), demand.cpu.fit_in(free.cpu)};
    if (best && fit <= best_fit) return;
    best = free;
    best_fit = fit;
  };
  for (const auto& room : rooms) consider(room.free);
  if (stated != kube::ResourceList{}) consider(room_on_stated(stated, rooms));
  if (!best) return std::nullopt;
  for (const auto& room : view.rooms_in_use) consider(room.free);

  NodeCap cap;
  for (const auto resource : all_resources) {
    if (demand[resource].shrink_to((*best)[resource])) cap.room[resource] = (*best)[resource];
  }
  return cap.room.cpu || cap.room.memory ? std::optional{cap} : std::nullopt;
}

}  // namespace plumb::sizing
