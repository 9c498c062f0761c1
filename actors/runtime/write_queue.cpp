#include "actors/runtime/write_queue.hpp"

namespace plumb::actors {

void WriteQueue::enqueue(const kube::ObjectKey& vpa, State& state) {
  auto& queue = waiting_[index(*state.waits_as)];
  state.place = queue.insert(queue.end(), {vpa, state.since});
}

void WriteQueue::push(const kube::ObjectKey& vpa, Priority priority, Uptime since) {
  auto& state = states_[vpa];
  if (!state.waits_as) {
    state.since = since;
  } else if (*state.waits_as <= priority) {
    return;
  } else if (!state.writes_as) {
    waiting_[index(*state.waits_as)].erase(state.place);
  }
  state.waits_as = priority;
  if (!state.writes_as) enqueue(vpa, state);
}

std::optional<WriteQueue::Item> WriteQueue::start(Priority priority) {
  auto& queue = waiting_[index(priority)];
  if (queue.empty()) return std::nullopt;
  auto item = std::move(queue.front());
  queue.pop_front();
  auto& state = states_.at(item.vpa);
  state.writes_as = std::exchange(state.waits_as, std::nullopt);
  ++in_flight_[index(priority)];
  return item;
}

bool WriteQueue::finish(const kube::ObjectKey& vpa) {
  auto& state = states_.at(vpa);
  --in_flight_[index(std::exchange(state.writes_as, std::nullopt).value())];
  if (state.waits_as) {
    enqueue(vpa, state);
    return true;
  }
  states_.erase(vpa);
  return false;
}

std::optional<Uptime> WriteQueue::oldest(Priority least) const {
  std::optional<Uptime> oldest;
  for (const auto priority : priorities) {
    if (priority > least || !has_waiting(priority)) continue;
    const auto since = waiting_[index(priority)].front().since;
    oldest = std::min(oldest.value_or(since), since);
  }
  return oldest;
}

}  // namespace plumb::actors
