#include "actors/updater/action_requests.hpp"

#include <algorithm>

#include "kube/api/deletion.hpp"
#include "kube/api/object.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

using sizing::Outcome;

constexpr std::string_view updater_component = "vpa-updater";

kube::Lane lane_for(const sizing::Action& action) {
  return action.need.after_oom ? kube::Lane::urgent : kube::Lane::normal;
}

Outcome failed_outcome(const kube::Response& response, std::string_view rights) {
  const bool is_unknown = response.failure == kube::Failure::none
                              ? response.status >= 500 || response.status == 408
                              : response.failure != kube::Failure::unsent;
  return {is_unknown ? Outcome::Type::unknown : Outcome::Type::postponed,
          sizing::holds::RequestFailed{Name{describe(response, kube::kinds::pod, rights)}},
          response.is_transient() || response.is_conflict(),
          std::min<Duration>(response.retry_after.value_or(0s), 1min)};
}

Outcome eviction_outcome(const kube::Pod& pod, const kube::Response& response) {
  const auto status = status_of(response);
  const auto* const budget = status.cause("DisruptionBudget");
  auto outcome = failed_outcome(response, "create (on the eviction subresource)");
  if (budget || status.message.find("more than one PodDisruptionBudget") != std::string::npos) {
    outcome.type = Outcome::Type::postponed;
    outcome.cause = sizing::holds::DisruptionBudget{Name{budget ? budget->message : status.message},
                                                    !pod.ready_since};
    outcome.is_passing = false;
  } else if (response.is_not_found() || response.is_conflict()) {
    // The pod is gone or has been replaced, though the cache still shows it as available.
    outcome.type = Outcome::Type::unknown;
  }
  return outcome;
}

Outcome resize_outcome(const kube::Response& response) {
  constexpr std::string_view rights = "patch (on the resize subresource too)";
  auto outcome = failed_outcome(response, rights);
  // A 404 that names no pod comes from a server without in-place resizing.
  if (response.is_not_found() && !status_of(response).name.empty()) {
    outcome.type = Outcome::Type::unknown;
  } else if (!outcome.is_passing) {
    outcome.type = Outcome::Type::refused;
    outcome.cause =
        sizing::holds::ResizeRefused{Name{describe(response, kube::kinds::pod, rights)}};
  }
  return outcome;
}

bool changed_nothing(const kube::Pod& before, const kube::Response& response) {
  const auto after = kube::parse_as<kube::PodPtr>(kube::kinds::pod, response.body);
  return after && (*after)->meta.version == before.meta.version;
}

}  // namespace

kube::Request request_for(const sizing::Action& action) {
  const auto& pod = *action.pod;
  if (action.means == sizing::Means::eviction) {
    return {.method = kube::Method::post,
            .path = kube::kinds::pod.path(pod.meta.key, "eviction"),
            .body = encode_eviction(pod.meta),
            .lane = lane_for(action)};
  }
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(pod.meta.key, "resize"),
          .body = encode_resize(pod, action.changes),
          .content_type = kube::media::json_patch,
          .lane = lane_for(action)};
}

kube::Request annotation_request_for(const sizing::Action& action) {
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(action.pod->meta.key),
          .body = encode_resize_annotations(*action.pod, action.ended_boosts),
          .content_type = kube::media::merge_patch};
}

Outcome outcome_of(const sizing::Action& action, const kube::Response& response) {
  const bool is_eviction = action.means == sizing::Means::eviction;
  if (!response.ok()) {
    return is_eviction ? eviction_outcome(*action.pod, response) : resize_outcome(response);
  }
  if (!is_eviction && changed_nothing(*action.pod, response)) {
    return {Outcome::Type::refused,
            sizing::holds::ResizeRefused{Name{"it was accepted, but a webhook undid it"}}};
  }
  return {};
}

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
