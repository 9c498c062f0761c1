#pragma once

#include <gmock/gmock.h>

#include "sizing/inventory/follow_pod.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::objects {

/// One pod, whose every change goes through `follow_pod` as it would in the inventory.
struct KubeletCase : UpdateCase {
  void deploy_one(kube::UpdateMode mode, std::string_view resources) {
    vpa.spec.stated_mode = mode;
    vpa.spec.min_replicas = group.wanted_pods = 1;
    add(resources);
  }

  const kube::Pod& pod() const { return pods[0]; }
  const kube::Container& app() const { return pod().containers[0]; }

  /// A second later the pod has a new version, with none of what `follow_pod` adds.
  void change(const std::function<void(kube::Pod&, kube::Container&)>& edit) {
    now += 1s;
    auto next = pod();
    next.limit_is_unconfirmed = {};
    for (auto& container : next.containers.edit()) container.raised_from.reset();
    edit(next, next.containers.edit()[0]);
    pods[0] = sizing::follow_pod(&pod(), std::move(next));
  }

  void write_spec(const sizing::Changes& changes) {
    change([&](kube::Pod& next, auto&) {
      next = kube::after_changes(next, changes);
      next.resized_at = now;
      next.resize = kube::ResizeState::none;
    });
  }

  void write_spec(std::string_view resources) { write_spec({{0, requirements(resources)}}); }

  /// Takes the plan's action, and gives the decision with the spec that a resize leads to.
  std::string send() {
    auto decision = act();
    if (plan.actions.empty() || plan.actions[0].method == sizing::UpdateMethod::eviction)
      return decision;
    write_spec(plan.actions[0].changes);
    return spelled(app().spec);
  }

  /// The status shows the spec's resources, whether or not they are in force.
  void show_spec() {
    change([](kube::Pod& next, auto&) {
      for (auto& container : next.containers.edit()) container.applied = container.spec;
      next.resize = kube::ResizeState::none;
    });
  }

  void answer(kube::ResizeState state, std::string_view message = "") {
    change([&](kube::Pod& next, auto&) {
      next.resize = state;
      next.resize_since = now;
      next.resize_message = Name{message};
    });
  }

  /// A run of half a second ends.
  void kill() {
    change([this](kube::Pod& next, kube::Container& container) {
      container.oom_kill = {now - 500ms, now, kube::memory_size(container.current())};
      container.is_stopped = true;
      next.ready_since.reset();
    });
  }

  void restart() {
    change([this](kube::Pod& next, kube::Container& container) {
      container.is_stopped = false;
      next.ready_since = now;
    });
  }

  Amount killed_at() const { return app().oom_kill.value().size.request; }

  sizing::HoldText held() {
    decide();
    return plan.most_important_hold() ? sizing::text_of(plan.most_important_hold()->hold)
                                      : sizing::HoldText{};
  }
};

}  // namespace plumb::objects
