#include "actors/updater/action_events.hpp"

#include "actors/telemetry/log.hpp"
#include "actors/tracing/causes.hpp"
#include "kube/base/readable.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/replacements.hpp"

namespace plumb::actors {
namespace {

kube::Event updater_event(const kube::Kind& kind, const kube::Metadata& object,
                          std::string_view reason, std::string message, bool is_warning = false) {
  return {&kind, object.key, object.uid, "vpa-updater", reason, std::move(message), is_warning};
}

kube::Event announce_stranded(const kube::Vpa& vpa, const sizing::Action& action) {
  auto message = fmt::format(
      "container {} of the pod {} keeps its boosted CPU, since any less would break a LimitRange "
      "or change the pod's QoS class; replace the pod, or lower the startupBoost",
      fmt::join(action.still_boosted, ", "), action.pod->meta.key.name);
  log::warning("boost_not_ended",
               {{"vpa", vpa.meta.key}, {"pod", action.pod->meta.key}, {"detail", message}});
  return updater_event(kube::kinds::vpa, vpa.meta, "BoostNotEnded", std::move(message), true);
}

std::string_view occasion_of(const sizing::Action& action) {
  if (action.need.ends_failed_trial) return ", after a failed trial";
  if (action.need.is_rescue) return ", as it neared its limit";
  return action.joins_trial ? ", as a trial" : "";
}

}  // namespace

std::string describe_changes(const sizing::Action& action) {
  if (const auto& stale = action.stale_heap) {
    return fmt::format("{}: its heap is sized for {}, and a new process gets {}", stale->container,
                       kube::readable(Resource::memory, stale->was_read),
                       kube::readable(Resource::memory, stale->next));
  }
  if (action.confirms_limit || (action.changes.empty() && action.need.after_oom))
    return "to apply its raised limit";
  std::vector<std::string> containers;
  for (const auto& [index, wanted] : action.changes) {
    const auto& container = action.pod->containers[index];
    std::vector<std::string> changes;
    const auto add = [&](kube::ResourceList kube::Requirements::* side, std::string_view suffix) {
      for (const auto resource : all_resources) {
        const auto& before = (container.current().*side)[resource];
        const auto& after = (wanted.*side)[resource];
        if (!after || after == before) continue;
        changes.push_back(fmt::format("{}{} {} -> {}", name_of(resource), suffix,
                                      before ? kube::readable(resource, *before) : "none",
                                      kube::readable(resource, *after)));
      }
    };
    add(&kube::Requirements::requests, "");
    if (changes.empty()) add(&kube::Requirements::limits, " limit");
    if (changes.empty()) continue;
    containers.push_back(fmt::format("{}: {}", container.name, fmt::join(changes, ", ")));
  }
  if (containers.empty() && sizing::is_resizing(*action.pod))
    return "to take back a pending resize";
  return fmt::format("{}", fmt::join(containers, "; "));
}

std::vector<kube::Event> announce_action(const kube::Vpa& vpa, const sizing::Action& action) {
  std::vector<kube::Event> events;
  if (!action.still_boosted.empty()) events.push_back(announce_stranded(vpa, action));
  const bool is_eviction = action.method == sizing::UpdateMethod::eviction;
  if (!is_eviction && action.changes.empty()) return events;

  const auto& pod = action.pod->meta;
  if (action.confirms_limit) {
    log::info("resize_repeated", {{"vpa", vpa.meta.key}, {"pod", pod.key}});
    return events;
  }
  const auto changes = describe_changes(action) + std::string{occasion_of(action)};
  const auto why = action.why_not_resized.empty()
                       ? ""
                       : fmt::format(". It was not resized in place: {}", action.why_not_resized);
  log::info(is_eviction ? "pod_evicted" : "pod_resized",
            {{"vpa", vpa.meta.key}, {"pod", pod.key}, {"change", changes}});
  const auto on_pod = [&](std::string_view reason, std::string_view what) {
    events.push_back(updater_event(
        kube::kinds::pod, pod, reason,
        fmt::format("{} by the VPA {} ({}){}", what, vpa.meta.key.name, changes, why)));
  };
  const auto on_vpa = [&](std::string_view reason, std::string_view what) {
    events.push_back(
        updater_event(kube::kinds::vpa, vpa.meta, reason,
                      fmt::format("{} the pod {} ({}){}", what, pod.key.name, changes, why)));
  };
  if (is_eviction) {
    on_pod("EvictedByVPA", "Evicted for a new size");
    on_vpa("EvictedPod", "Evicted");
  } else if (action.ended_boosts.empty()) {
    on_pod("InPlaceResizedByVPA", "Resized in place");
    on_vpa("ResizedPod", "Resized");
  } else {
    on_pod("InPlaceResizedByVPA", "Startup boost ended");
  }
  return events;
}

kube::Event announce_hold(const kube::Vpa& vpa, const sizing::Hold& hold,
                          sizing::SizedBy sized_by) {
  const auto reason = sizing::reason_of(hold);
  auto message = sizing::describe(sizing::text_of(hold, sized_by));
  log::detail("update_held", {{"vpa", vpa.meta.key}, {"reason", reason}, {"detail", message}});
  tracing::decided("UpdateHeld", fmt::format("{}: {}", reason, message));
  return updater_event(kube::kinds::vpa, vpa.meta, reason, std::move(message),
                       !sizing::passes_by_itself(hold));
}

kube::Event announce_previous_size(const kube::Vpa& vpa, const sizing::PreviousSizeRecord& record,
                                   sizing::SizedBy sized_by) {
  const sizing::holds::ReplacementUnschedulable hold{record.since +
                                                     sizing::pause_after(record.size.failures)};
  auto message = sizing::describe(sizing::text_of(hold, sized_by));
  log::warning("replacement_unschedulable", {{"vpa", vpa.meta.key}, {"effect", message}});
  return updater_event(kube::kinds::vpa, vpa.meta, "PreviousSizeInUse", std::move(message), true);
}

kube::Event announce_backoff(const kube::Vpa& vpa, Time until) {
  auto message = sizing::describe(sizing::holds::ReplacementUnchanged{until});
  log::warning("replacement_unchanged", {{"vpa", vpa.meta.key}, {"effect", message}});
  return updater_event(kube::kinds::vpa, vpa.meta, "EvictionBackoff", std::move(message), true);
}

kube::Event announce_revert(const kube::Vpa& vpa, Time until) {
  auto message = sizing::describe(sizing::holds::SizeUndone{until});
  log::warning("size_undone", {{"vpa", vpa.meta.key}, {"effect", message}});
  return updater_event(kube::kinds::vpa, vpa.meta, "ResizeBackoff", std::move(message), true);
}

}  // namespace plumb::actors
