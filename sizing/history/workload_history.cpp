#include "sizing/history/workload_history.hpp"

#include <algorithm>

namespace plumb::sizing {

ContainerHistory& WorkloadHistory::operator[](const Name& container) {
  const auto found = std::ranges::find(containers_, container, &ContainerHistory::name);
  if (found != containers_.end()) return *found;
  containers_.reserve(containers_.size() + 1);
  const auto place = std::ranges::lower_bound(containers_, container, {}, &ContainerHistory::name);
  return *containers_.emplace(place, container);
}

const ContainerHistory* WorkloadHistory::find(const Name& container) const {
  const auto found = std::ranges::find(containers_, container, &ContainerHistory::name);
  return found == containers_.end() ? nullptr : &*found;
}

void WorkloadHistory::erase(const Name& container) {
  std::erase_if(containers_, [&](const auto& history) { return history.name() == container; });
}

std::optional<Time> WorkloadHistory::last_sample() const {
  std::optional<Time> last;
  for (const auto& container : containers_) last = std::max(last, container.last_sample());
  return last;
}

void WorkloadHistory::merge(const WorkloadHistory& other, const HistoryRules& rules) {
  for (const auto& container : other) (*this)[container.name()].merge(container, rules);
}

}  // namespace plumb::sizing
