#pragma once

#include <vector>

#include "sizing/history/container_history.hpp"

namespace plumb::sizing {

/// The history of each container name in a workload. Rollouts and Jobs do not make it grow.
class WorkloadHistory {
 public:
  /// Makes an empty one if there is none. References last until the next one is made or erased.
  ContainerHistory& operator[](const Name& container);

  const ContainerHistory* find(const Name& container) const;
  void erase(const Name& container);

  /// In the order of their names.
  auto begin() { return containers_.begin(); }
  auto end() { return containers_.end(); }
  auto begin() const { return containers_.begin(); }
  auto end() const { return containers_.end(); }
  bool empty() const { return containers_.empty(); }

  std::optional<Time> last_sample() const;

  /// Adds history that shares no sample with this one.
  void merge(const WorkloadHistory& other, const HistoryRules& rules);

 private:
  std::vector<ContainerHistory> containers_;
};

}  // namespace plumb::sizing
