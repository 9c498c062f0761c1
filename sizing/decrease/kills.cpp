#include "sizing/decrease/kills.hpp"

#include "sizing/decrease/templates.hpp"

namespace plumb::sizing {
namespace {

/// The times alone cannot tell: they are whole seconds from two clocks, and the resize that answers
/// a kill often takes less than one.
bool has_other_size_than_at(const Oom& oom, const kube::Pod& pod) {
  if (oom.at < pod.resized_at) return true;
  const auto* const container = pod.find(oom.container);
  if (!container || oom.cause != kube::OomCause::kill) return false;
  const auto has = kube::memory_size(container->current());
  return has.request > oom.size.request || has.limit > oom.size.limit;
}

SizedKill with_size(const Oom& oom, const kube::Pod* pod) {
  SizedKill kill{pod, oom.container, oom.at, oom.cause};
  if (pod && !has_other_size_than_at(oom, *pod)) {
    for (const auto& container : pod->containers)
      kill.size.raise(container.name, size_in_force(*pod, container));
  }
  // An eviction states the usage in place of the size.
  if (oom.cause != kube::OomCause::kill) return kill;
  // One status can show both a lower size and the kill under it.
  auto& memory = kill.size[oom.container].memory;
  if (memory == kube::Allocation{} || oom.size.request < memory.request ||
      oom.size.limit < memory.limit)
    memory = {oom.size.request, oom.size.limit};
  return kill;
}

}  // namespace

bool SizedKill::any_amount(const kube::Sizes& bounds, bool (*test)(Amount, Amount)) const {
  return std::ranges::any_of(bounds, [&](const kube::Sizes::Entry& bound) {
    const auto had = size.of(bound.first);
    return std::ranges::any_of(kube::size_fields, [&](kube::SizeField field) {
      return field(bound.second).value > 0 && field(had).value > 0 &&
             test(field(bound.second), field(had));
    });
  });
}

std::string SizedKill::describe() const {
  return fmt::format(
      "container {} of {} {}", container, pod ? "the pod " + pod->meta.key.name.str() : "a pod",
      cause == kube::OomCause::kill ? "was OOM-killed" : "was evicted under node memory pressure");
}

std::vector<SizedKill> kills_since(Time since, const VpaView& view, std::span<const Oom> ooms) {
  std::vector<SizedKill> kills;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      if (container.oom_kill && container.oom_kill->finished >= since)
        kills.push_back(with_size(oom_of(pod, container), &pod));
    }
  });
  for (const auto& oom : ooms) {
    if (oom.at < since) continue;
    const kube::Pod* victim = nullptr;
    view.for_each_controlled_pod([&](const kube::Pod& pod) {
      if (id_of(pod) == oom.pod) victim = &pod;
    });
    kills.push_back(with_size(oom, victim));
  }
  return kills;
}

}  // namespace plumb::sizing
