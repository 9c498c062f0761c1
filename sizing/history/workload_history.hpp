#pragma once

#include <algorithm>
#include <vector>

#include "sizing/history/container_history.hpp"

namespace plumb::sizing {

/// One `History` for each container name in a workload. Rollouts and Jobs do not make it grow.
template <std::derived_from<ContainerHistory> History>
class ByContainer {
 public:
  /// Creates an empty one if there is none. Creating or erasing one invalidates references.
  History& operator[](const Name& container) {
    const auto found = std::ranges::find(containers_, container, &History::name);
    if (found != containers_.end()) return *found;
    containers_.reserve(containers_.size() + 1);
    const auto place = std::ranges::lower_bound(containers_, container, {}, &History::name);
    return *containers_.emplace(place, container);
  }

  const History* find(const Name& container) const {
    const auto found = std::ranges::find(containers_, container, &History::name);
    return found == containers_.end() ? nullptr : &*found;
  }

  void erase(const Name& container) {
    std::erase_if(containers_, [&](const auto& history) { return history.name() == container; });
  }

  /// In the order of their names.
  auto begin() { return containers_.begin(); }
  auto end() { return containers_.end(); }
  auto begin() const { return containers_.begin(); }
  auto end() const { return containers_.end(); }
  std::size_t size() const { return containers_.size(); }
  bool empty() const { return containers_.empty(); }

  std::optional<Time> last_sample() const {
    std::optional<Time> last;
    for (const auto& container : containers_) last = std::max(last, container.last_sample());
    return last;
  }

  /// Adds history that shares no sample with this one.
  void merge(const ByContainer& other, const HistoryRules& rules) {
    for (const auto& container : other) (*this)[container.name()].merge(container, rules);
  }

 private:
  std::vector<History> containers_;
};

using WorkloadHistory = ByContainer<ContainerHistory>;

}  // namespace plumb::sizing
