#include "kube/api/pod.hpp"

#include <algorithm>

#include "kube/api/admission_record.hpp"
#include "kube/api/node.hpp"
#include "kube/api/quota.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

PodPhase decode_phase(std::string_view phase) {
  if (phase == "Running") return PodPhase::running;
  if (phase == "Succeeded") return PodPhase::succeeded;
  if (phase == "Failed") return PodPhase::failed;
  return phase.empty() || phase == "Pending" ? PodPhase::pending : PodPhase::unknown;
}

Container decode_container(const Json& json, ContainerRole role) {
  const auto resources = json["resources"];
  Container container{.name = json["name"].name(),
                      .spec = resources.requirements(),
                      .role = role,
                      .declared = {resources.exists(), resources["requests"].exists(),
                                   resources["limits"].exists()},
                      .heap = decode_heap(json)};
  for (const auto policy : json["resizePolicy"].items()) {
    if (const auto resource = resource_named(policy["resourceName"].text())) {
      container.restarts_on_resize[*resource] =
          policy["restartPolicy"].text() == "RestartContainer";
    }
  }
  return container;
}

std::optional<OomKill> decode_oom_kill(const Json& state, const Container& container) {
  const auto terminated = state["terminated"];
  if (terminated["reason"].text() != "OOMKilled") return std::nullopt;
  const auto finished = terminated["finishedAt"].time();
  if (!finished) return std::nullopt;
  return OomKill{terminated["startedAt"].time().value_or(*finished), *finished,
                 memory_size(container.current())};
}

/// The status reports the pod-level limit for a container that has no limit of its own.
Requirements decode_applied(const Json& resources, const Container& container, const Pod& pod) {
  auto applied = resources.requirements();
  for (const auto resource : all_resources) {
    if (pod.pod_level && !container.spec.limits[resource]) applied.limits[resource].reset();
  }
  return applied;
}

void decode_container_statuses(const Json& statuses, std::vector<Container>& containers, Pod& pod) {
  for (const auto status : statuses.items()) {
    const auto name = status["name"].text();
    const auto container =
        std::ranges::find_if(containers, [&](const Container& c) { return c.name == name; });
    if (container == containers.end()) continue;
    if (const auto applied = status["resources"])
      container->applied = decode_applied(applied, *container, pod);
    if (container->role != ContainerRole::init) {
      const Int128 own = status["restartCount"].integer().value_or(0);
      container->restarts = static_cast<std::uint16_t>(std::clamp<Int128>(own, 0, 65'535));
      pod.restarts =
          static_cast<std::int32_t>(std::clamp<Int128>(pod.restarts + own, 0, 1'000'000'000));
    }
    const auto state = status["state"];
    container->is_stopped = state["waiting"] || state["terminated"];
    const auto last_end = status["lastState"]["terminated"]["finishedAt"].time();
    if (container->is_stopped || last_end.value_or(Time{}) >= pod.resized_at) {
      container->limit_at_start = memory_size(container->current()).limit;
    } else {
      container->is_limit_at_start_unsure = container->restarts > 0;
    }
    container->oom_kill = decode_oom_kill(state, *container);
    if (!container->oom_kill)
      container->oom_kill = decode_oom_kill(status["lastState"], *container);
    // A pod that is deleted or evicted also ends as Succeeded, if it obeys SIGTERM.
    if (pod.phase == PodPhase::succeeded && !pod.meta.deleting)
      pod.succeeded_at = std::max(pod.succeeded_at, state["terminated"]["finishedAt"].time());
  }
}

ResizeState pending_resize(std::string_view reason) {
  if (reason == "Deferred") return ResizeState::deferred;
  return reason == "Infeasible" ? ResizeState::infeasible : ResizeState::unknown;
}

ResizeState running_resize(std::string_view reason) {
  if (reason == "Error") return ResizeState::error;
  return reason.empty() ? ResizeState::in_progress : ResizeState::unknown;
}

Time transition_of(const Json& condition) {
  return condition["lastTransitionTime"].time().value_or(Time{});
}

void decode_resize_condition(const Json& condition, ResizeState state, Pod& pod) {
  constexpr std::size_t longest_message = 300;
  const auto answered = condition["observedGeneration"].integer().value_or(0);
  if (answered > 0 && answered < pod.meta.generation) return;
  pod.resize = state;
  pod.resize_since = transition_of(condition);
  pod.resize_message = Name{condition["message"].text().substr(0, longest_message)};
  pod.resize_may_be_stale = answered == 0;
}

void decode_pod_conditions(const Json& conditions, Pod& pod) {
  for (const auto condition : conditions.items()) {
    const auto type = condition["type"].text();
    const auto reason = [&] { return condition["reason"].text(); };
    if (condition["status"].text() != "True") {
      if (type == "PodScheduled" && reason() == "Unschedulable" && pod.node.empty())
        pod.unschedulable_since = transition_of(condition);
      if (type == "Ready" && condition["lastTransitionTime"])
        pod.down_since = transition_of(condition);
    } else if (type == "Ready") {
      pod.ready_since = pod.down_since = transition_of(condition);
    } else if (type == "DisruptionTarget") {
      pod.succeeded_at.reset();
    } else if (type == "PodResizePending") {
      decode_resize_condition(condition, pending_resize(reason()), pod);
    } else if (type == "PodResizeInProgress" && pod.resize == ResizeState::none) {
      decode_resize_condition(condition, running_resize(reason()), pod);
    }
  }
}

Time decode_last_resize(const Json& managed_fields) {
  Time last;
  for (const auto entry : managed_fields.items()) {
    if (entry["subresource"].text() == "resize")
      last = std::max(last, entry["time"].time().value_or(Time{}));
  }
  return last;
}

bool is_dns_label(std::string_view text) {
  const auto is_allowed = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-'; };
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, is_allowed);
}

/// An unreadable list is ignored.
void mark_injected(std::string_view observed, std::vector<Container>& containers) {
  const auto names = split(observed, ", ");
  if (!std::ranges::all_of(names, is_dns_label)) return;
  for (auto& container : containers) {
    container.is_injected = container.role != ContainerRole::init &&
                            std::ranges::count(names, container.name.view()) == 0;
  }
}

void note_original_sizes(std::string_view admission_record, std::vector<Container>& containers) {
  const auto record = parse_admission_record(admission_record);
  if (!record) return;
  for (const auto& change : record->changes) {
    const auto sized = std::ranges::find(containers, change.container, &Container::name);
    if (sized == containers.end()) continue;
    sized->original = allocations_of(change.before);
    sized->limit_at_start = memory_size(change.after).limit;
  }
}

/// Karpenter also takes a duration, after which the pod may be disrupted. Plumb never evicts it.
std::optional<bool> decode_safe_to_evict(const Json& annotations) {
  const auto karpenter = annotations[do_not_disrupt_annotation];
  if (karpenter && lower_case(karpenter.text()) != "false") return false;
  const auto stated = lower_case(annotations[safe_to_evict_annotation].text());
  return stated == "true" || stated == "false" ? std::optional{stated == "true"} : std::nullopt;
}

Name decode_pinned_node(const Json& affinity) {
  const auto required = affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const auto term : required["nodeSelectorTerms"].items()) {
    for (const auto match : term["matchFields"].items()) {
      for (const auto value : match["values"].items()) return value.name();
    }
  }
  return {};
}

Name decode_controller_uid(const Json& metadata) {
  for (const auto reference : metadata["ownerReferences"].items()) {
    if (reference["controller"].flag()) return reference["uid"].name();
  }
  return {};
}

void decode_scheduling(const Json& spec, Pod& pod) {
  const auto overhead = spec["overhead"].resource_list();
  pod.overhead = {amount_in(overhead, Resource::cpu), amount_in(overhead, Resource::memory)};
  const bool is_pinned = pod.controller && pod.controller->kind == "DaemonSet";
  if (is_pinned) pod.pinned_to = decode_pinned_node(spec["affinity"]);
  pod.placement = placement_text(spec, is_pinned);
  pod.priority_class = spec["priorityClassName"].name();
  pod.other_claims = other_claims_text(spec);
  pod.has_deadline = spec["activeDeadlineSeconds"].exists();
}

}  // namespace

const Container* Pod::find(const Name& container) const {
  const auto* const found = std::ranges::find(containers, container, &Container::name);
  return found == containers.end() ? nullptr : found;
}

bool Pod::was_oom_killed() const {
  return std::ranges::any_of(containers, [](const auto& one) { return one.oom_kill.has_value(); });
}

PodPtr sharing_with(const Pod& sibling, Pod pod) {
  pod.containers.share_if_equal(sibling.containers);
  pod.labels.share_if_equal(sibling.labels);
  pod.annotations.share_if_equal(sibling.annotations);
  return std::make_shared<const Pod>(std::move(pod));
}

std::uint32_t hash_of_images(const Json& spec) {
  std::uint64_t hash = 0;
  for (const auto* list : {"containers", "initContainers"}) {
    for (const auto container : spec[list].items()) hash += stable_hash(container["image"].text());
  }
  return static_cast<std::uint32_t>(hash);
}

Pod decode_pod(const Json& object) {
  const auto metadata = object["metadata"];
  const auto spec = object["spec"];
  const auto status = object["status"];
  Pod pod{.meta = decode_metadata(metadata),
          .controller = decode_controller(metadata),
          .controller_uid = decode_controller_uid(metadata),
          .labels = metadata["labels"].string_map(),
          .annotations = metadata["annotations"].string_map(
              {observed_containers_annotation, boost_annotation_prefix}),
          .node = spec["nodeName"].name(),
          .started = status["startTime"].time(),
          .resized_at = decode_last_resize(metadata["managedFields"]),
          .phase = decode_phase(status["phase"].text()),
          .has_annotations = metadata["annotations"].exists(),
          .is_safe_to_evict = decode_safe_to_evict(metadata["annotations"]),
          .has_fixed_name = metadata["generateName"].text().empty(),
          .images = hash_of_images(spec)};

  const auto apps = spec["containers"].items();
  const auto inits = spec["initContainers"].items();
  std::vector<Container> containers;
  containers.reserve(apps.size() + inits.size());
  for (const auto json : apps) containers.push_back(decode_container(json, ContainerRole::app));
  for (const auto json : inits) {
    const bool stays = json["restartPolicy"].text() == "Always";
    containers.push_back(
        decode_container(json, stays ? ContainerRole::sidecar : ContainerRole::init));
  }
  if (const auto whole = spec["resources"].requirements(); whole != Requirements{}) {
    pod.pod_level = std::make_shared<const Requirements>(whole);
  }
  pod.ephemeral_containers = static_cast<std::uint16_t>(spec["ephemeralContainers"].items().size());
  decode_scheduling(spec, pod);
  note_original_sizes(metadata["annotations"][admission_record_annotation].text(), containers);
  decode_container_statuses(status["containerStatuses"], containers, pod);
  decode_container_statuses(status["initContainerStatuses"], containers, pod);
  if (const auto observed = pod.annotations.find(observed_containers_annotation))
    mark_injected(*observed, containers);
  pod.containers = std::move(containers);
  pod.down_since = pod.meta.created;
  decode_pod_conditions(status["conditions"], pod);
  pod.down_since = metadata["deletionTimestamp"].time().value_or(pod.down_since);
  return pod;
}

}  // namespace plumb::kube
