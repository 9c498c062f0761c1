#include "actors/updater/action_events.hpp"

namespace plumb::actors {

constexpr std::string_view updater_component = "vpa-updater";

std::string describe_changes(const sizing::Action& action) {
  std::vector<std::string> containers;
  for (const auto& [index, wanted] : action.changes) {
    const auto& container = action.pod->containers[index];
    std::vector<std::string> changes;
    for (const auto resource : all_resources) {
      const auto& before = container.current().requests[resource];
      const auto& after = wanted.requests[resource];
      if (!after || after == before) continue;
      changes.push_back(
          fmt::format("{} {} -> {}", name_of(resource), before ? before->str() : "none", *after));
    }
    if (changes.empty()) continue;
    containers.push_back(fmt::format("{}: {}", container.name, fmt::join(changes, ", ")));
  }
  return fmt::format("{}", fmt::join(containers, "; "));
}

kube::Event updater_event(const kube::Vpa& vpa, std::string_view reason, std::string message,
                          bool is_warning) {
  return {&kube::kinds::vpa,  vpa.meta.key, vpa.meta.uid, updater_component, reason,
          std::move(message), is_warning};
}

std::vector<kube::Event> events_for(const sizing::Action& action, const kube::Vpa& vpa) {
  const auto& pod = action.pod->meta;
  const auto changes = describe_changes(action);
  const auto on_pod = [&](std::string_view reason, std::string_view what) -> kube::Event {
    return {&kube::kinds::pod,
            pod.key,
            pod.uid,
            updater_component,
            reason,
            fmt::format("{} by the VPA {} ({})", what, vpa.meta.key.name, changes)};
  };
  if (action.means == sizing::Means::eviction) {
    return {on_pod("EvictedByVPA", "Evicted for a new size"),
            updater_event(vpa, "EvictedPod",
                          fmt::format("Evicted the pod {} ({})", pod.key.name, changes), false)};
  }
  if (action.changes.empty()) return {};
  return {on_pod("InPlaceResizedByVPA",
                 action.ended_boosts.empty() ? "Resized in place" : "Startup boost ended")};
}

}  // namespace plumb::actors
