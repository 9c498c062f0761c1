#include "tests/sandbox/simulated/agenda.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {

Agenda::Agenda(Tend tend) : tend_(std::move(tend)) {
  constexpr int threads = 4;
  for (int index = 0; index < threads; ++index) {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

void Agenda::look_at(const kube::ObjectKey& pod, Time when) {
  const std::scoped_lock lock{mutex_};
  auto& due = due_.try_emplace(pod, when).first->second;
  due = std::min(due, when);
  ++changes_;
  changed_.notify_one();
}

std::optional<kube::ObjectKey> Agenda::take_next(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (!stop.stop_requested()) {
    std::pair<kube::ObjectKey, Time> first{{}, now() + 1h};
    for (const auto& entry : due_) {
      if (entry.second < first.second && !taken_.contains(entry.first)) first = entry;
    }
    const auto& [pod, due] = first;
    if (due <= now()) {
      due_.erase(pod);
      taken_.insert(pod);
      return pod;
    }
    changed_.wait_until(lock, stop, due, [this, seen = changes_] { return changes_ != seen; });
  }
  return std::nullopt;
}

void Agenda::work(const std::stop_token& stop) {
  while (const auto pod = take_next(stop)) {
    tend_(*pod);
    const std::scoped_lock lock{mutex_};
    taken_.erase(*pod);
  }
}

}  // namespace plumb::sandbox
