#include "sizing/update/pod_sizer.hpp"

#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/trial_pods.hpp"

namespace plumb::sizing {

std::optional<Hold> pause_of(const VpaView& view, Time now) {
  const auto* const pause = view.pause_at(now);
  if (!pause) return std::nullopt;
  return holds::Paused{view.key().ns, std::make_shared<const kube::Pause>(*pause)};
}

PodSize PodSizer::size_of(const kube::Pod& pod, const FloorChoice& choice) const {
  const auto& vpa = falls_back(pod) ? *capped_ : *view_.vpa;
  return size_pod(pod, vpa.spec, vpa.recommendation(), *view_.limits,
                  floors_.for_running_pod(pod, choice));
}

bool PodSizer::note_rollback(const kube::Pod& pod, const PodSize& size, Need& need) const {
  const auto* const rollback = floors_.rollback();
  if (!rollback || !needs_restoring(pod, *rollback)) return false;
  const bool gains = std::ranges::any_of(size.containers, [&](const ContainerSize& sized) {
    const auto& container = pod.containers[sized.index];
    const auto wanted =
        kube::lowest(kube::allocations_of(sized.wanted), rollback->floor.of(container.name));
    auto has = kube::allocations_of(container.spec);
    for (const auto resource : all_resources) {
      has[resource].request =
          std::min(has[resource].request, kube::amount_in(container.current().requests, resource));
    }
    return std::ranges::any_of(kube::size_fields, [&](kube::SizeField field) {
      return field(has).value > 0 && !is_about_within(field(wanted), field(has));
    });
  });
  if (!gains) return false;
  need.raises = need.is_outside_bounds = true;
  need.has_its_size = false;
  need.ends_failed_trial = !rollback->tried.empty();
  return true;
}

Changes PodSizer::rescue_of(const kube::Pod& pod) const {
  if (!floors_.has_rescue_for(pod) || view_.pin_at(floors_.now()) || !view_.server.can_resize(pod))
    return {};
  const bool waits_for_room =
      pod.resize == kube::ResizeState::deferred || pod.resize == kube::ResizeState::infeasible;
  Changes changes;
  for (const auto& sized : size_of(pod, {.rescues = true}).containers) {
    const auto& container = pod.containers[sized.index];
    auto asked = kube::allocations_of(container.spec);
    // More memory in the spec is of no use while the node has no room for the CPU beside it.
    if (waits_for_room && container.spec.requests.cpu > container.current().requests.cpu)
      asked.memory = kube::lowest(asked, kube::allocations_of(container.current())).memory;
    const auto rescued = kube::highest(asked, kube::lowest(kube::allocations_of(sized.wanted),
                                                           floors_.rescue_of(pod, container.name)));
    kube::ContainerChange change{sized.index};
    for (const auto resource : all_resources) {
      if (is_about_within(rescued[resource].limit, asked[resource].limit)) continue;
      change.resources.requests[resource] = kube::quantity_of(resource, rescued[resource].request);
      change.resources.limits[resource] = kube::quantity_of(resource, rescued[resource].limit);
    }
    if (change.resources != kube::Requirements{}) changes.push_back(change);
  }
  const bool is_valid = qos_class(pod, changes) == qos_class(pod) &&
                        !find_violation(pod, changes, *view_.limits) &&
                        !restarts_a_container(pod, changes);
  return is_valid ? changes : Changes{};
}

std::optional<Hold> PodSizer::delay_of(const kube::Pod& pod, const PodSize& size) const {
  const auto name_with = [&](SizeNote note) {
    const auto* const sized = size.find_with(note);
    return sized ? pod.containers[sized->index].name : Name{};
  };
  const auto learner = name_with(SizeNote::learning);
  const auto unread = name_with(SizeNote::awaits_reading);
  if (!unread.empty() && learner.empty()) return holds::NoUsageReading{unread};
  // One container may be ready for a trial while another is still learning.
  const bool awaits_trial = size.find_with(SizeNote::awaits_trial) != nullptr;
  if (!learner.empty() && !(awaits_trial && floors_.open_trial()))
    return holds::Learning{learner, floors_.learning(learner).value_or(Learning{})};
  if (size.find_with(SizeNote::outside_window))
    return holds::OutsideDecreaseWindow{floors_.next_window()};
  if (!awaits_trial) return std::nullopt;
  if (auto hold = pause_of(view_, floors_.now())) return hold;
  if (const auto* const paused = find_condition(view_.vpa->status, "DecreasesPaused"))
    return holds::DecreasesPaused{paused->message, paused->reason == "CheckpointNotSaved"};
  const auto* const trial = floors_.open_trial();
  return holds::AwaitingTrial{trial ? trial->lasts : view_.settings->decreases.trial_duration,
                              floors_.is_stored()};
}

Name PodSizer::container_above_replacement(const kube::Pod& pod, FloorChoice choice) const {
  if (!view_.keeps_sizes) return {};
  const auto size = size_of(pod, choice);
  if (!size.find_with(SizeNote::kept_for_own_use) && !size.find_with(SizeNote::rescued)) return {};
  choice.usage = FloorChoice::Usage::of_replacement;
  const auto replaced = size_of(pod, choice);
  for (const auto& sized : size.containers) {
    const auto other = std::ranges::find(replaced.containers, sized.index, &ContainerSize::index);
    if (other == replaced.containers.end()) continue;
    const auto needed = kube::allocations_of(sized.wanted);
    const auto given = kube::allocations_of(other->wanted);
    const auto falls_short = [&](auto field) {
      return !is_about_within(field(needed), field(given));
    };
    if (std::ranges::any_of(kube::size_fields, falls_short))
      return pod.containers[sized.index].name;
  }
  return {};
}

}  // namespace plumb::sizing
