#include "actors/updater/fair_queue.hpp"

#include <algorithm>

namespace plumb::actors {

void FairQueue::push(const kube::ObjectKey& vpa, bool is_urgent) {
  const auto [known, is_new] = waiting_.try_emplace(vpa, is_urgent);
  if (!is_new) {
    if (known->second || !is_urgent) return;
    known->second = true;
    auto& siblings = routine_.vpas[vpa.ns];
    std::erase(siblings, vpa.name);
    if (siblings.empty()) {
      routine_.vpas.erase(vpa.ns);
      std::erase(routine_.namespaces, vpa.ns);
    }
  }
  auto& rotation = is_urgent ? urgent_ : routine_;
  auto& siblings = rotation.vpas[vpa.ns];
  if (siblings.empty()) rotation.namespaces.push_back(vpa.ns);
  siblings.push_back(vpa.name);
}

kube::ObjectKey FairQueue::Rotation::serve(const std::deque<Name>::iterator& ns) {
  auto& siblings = vpas[*ns];
  kube::ObjectKey next{*ns, siblings.front()};
  namespaces.erase(ns);
  siblings.pop_front();
  if (siblings.empty()) {
    vpas.erase(next.ns);
  } else {
    namespaces.push_back(next.ns);
  }
  return next;
}

kube::ObjectKey FairQueue::pop() {
  auto& routine = routine_.namespaces;
  const auto calm = std::ranges::find_if(
      routine, [this](const Name& ns) { return ns != last_urgent_ && !urgent_.vpas.contains(ns); });
  const bool is_urgent = !urgent_.namespaces.empty() && (!last_urgent_ || calm == routine.end());
  auto next = is_urgent ? urgent_.serve(urgent_.namespaces.begin())
                        : routine_.serve(calm == routine.end() ? routine.begin() : calm);
  last_urgent_ = is_urgent ? std::optional{next.ns} : std::nullopt;
  waiting_.erase(next);
  return next;
}

}  // namespace plumb::actors
