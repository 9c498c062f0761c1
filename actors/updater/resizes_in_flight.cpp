#include "actors/updater/resizes_in_flight.hpp"

#include <algorithm>

namespace plumb::actors {

void ResizesInFlight::set(const kube::ObjectKey& vpa, std::vector<sizing::ResizeInFlight> resizes) {
  const std::scoped_lock lock{mutex_};
  if (const auto earlier = by_vpa_.extract(vpa)) {
    for (const auto& resize : earlier.mapped()) {
      auto& on_node = by_node_.at(resize.node);
      on_node.erase(std::ranges::find(on_node, resize));
      if (on_node.empty()) by_node_.erase(resize.node);
    }
  }
  for (const auto& resize : resizes) by_node_[resize.node].push_back(resize);
  if (!resizes.empty()) by_vpa_.emplace(vpa, std::move(resizes));
}

std::vector<sizing::ResizeInFlight> ResizesInFlight::on(const Name& node) const {
  const std::scoped_lock lock{mutex_};
  const auto found = by_node_.find(node);
  return found == by_node_.end() ? std::vector<sizing::ResizeInFlight>{} : found->second;
}

}  // namespace plumb::actors
