#pragma once

#include <deque>

#include "kube/api/object.hpp"
#include "sizing/update/plan.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::objects {

/// One VPA's updater and the pods of one ReplicaSet. Pods are named `p0`, `p1` and so on.
struct UpdateCase {
  sizing::FeatureGates gates{.cpu_startup_boost = true, .in_place = true};
  sizing::UpdateRules rules;
  sizing::NamespaceLimits limits{};
  sizing::ExternalHolds external{};
  sizing::NodePool nodes;
  kube::ServerFeatures server;
  bool has_node_autoscaler = false;
  /// Each selects all the pods. Nothing if they cannot be read.
  std::optional<std::vector<kube::DisruptionBudgetPtr>> budgets{std::in_place};
  sizing::ActionTracker tracker;
  sizing::Replacements replacements;
  sizing::Reverts reverts;
  kube::Vpa vpa{.meta = {.key = {Name{"shop"}, Name{"web"}}}};
  sizing::PodGroup group{.owner = {Name{"apps"}, Name{"ReplicaSet"}, Name{"web-1"}},
                         .controlled_by = Name{"web"}};
  std::deque<kube::Pod> pods;
  /// The target's other groups, and how many pods it wants in all.
  std::vector<sizing::PodGroup> other_groups;
  std::optional<std::int64_t> wanted_in_all;
  std::vector<sizing::ScalingHpa> hpas;
  /// If set, a node gets few resizes at once, and these are those of other VPAs.
  std::optional<std::vector<sizing::ResizeInFlight>> other_resizes;
  int pods_made = 0;
  Time now = new_year;
  sizing::Plan plan;

  /// Bounds that are left out equal the target.
  void recommend(std::string_view target, std::string_view lower = "",
                 std::string_view upper = "") {
    vpa.status.recommendation = {{Name{"app"}, amounts(target),
                                  amounts(lower.empty() ? target : lower),
                                  amounts(upper.empty() ? target : upper)}};
  }

  /// Gives the pods an owner of that kind, from its JSON.
  void own_by(const kube::Kind& kind, std::string_view json) {
    group.workload = must(kube::parse_as<kube::WorkloadPtr>(kind, json));
    group.owner = {Name{kind.group}, Name{kind.name}, group.owner.name};
  }

  /// A Ready pod that has just started.
  kube::Pod& add(std::string_view resources = "100m/100Mi") {
    const Name name{fmt::format("p{}", pods_made++)};
    return pods.emplace_back(
        kube::Pod{.meta = {.key = {vpa.meta.key.ns, name}, .uid = name, .created = now},
                  .controller = group.owner,
                  .containers = {{Name{"app"}, requirements(resources), requirements(resources)}},
                  .node = Name{"node"},
                  .started = now,
                  .ready_since = now,
                  .phase = kube::PodPhase::running});
  }

  /// Pods that are due for twice their size.
  void deploy(int replicas, kube::UpdateMode mode = kube::UpdateMode::recreate) {
    vpa.spec.stated_mode = mode;
    recommend("200m/200Mi");
    group.wanted_pods = replicas;
    for (int i = 0; i < replicas; ++i) add();
  }

  sizing::VpaView view() const {
    auto made = resolved_view(vpa, {gates});
    made.groups = {group};
    made.limits = shared(limits);
    made.server = server;
    for (const auto& pod : pods) made.groups[0].pods.push_back(shared(pod));
    made.groups.insert(made.groups.end(), other_groups.begin(), other_groups.end());
    made.wanted_pods = wanted_in_all;
    made.hpas = hpas;
    return made;
  }

  /// Plans, and gives the actions (`evict p0, resize p1`), or else the foremost hold's reason.
  std::string decide() {
    const auto seen = view();
    tracker.observe(seen, now);
    reverts.observe(seen, now);
    const auto resizes_on = [&](const Name& node) {
      auto all = sizing::resizes_in_flight(seen, tracker, now);
      all.insert(all.end(), other_resizes->begin(), other_resizes->end());
      std::erase_if(all, [&](const auto& one) { return one.node != node; });
      return all;
    };
    plan = sizing::plan_updates(
        {.view = seen,
         .tracker = tracker,
         .replacements = replacements,
         .reverts = reverts,
         .external = external,
         .rules = rules,
         .now = now,
         .cluster = {
             .own_node_of = [this](const kube::Pod& pod) { return nodes.own_node_of(pod); },
             .free_room =
                 [this](const sizing::RoomQuery& query) {
                   sizing::NodeLoad load;
                   for (const auto& pod : pods) load.replace(nullptr, &pod);
                   return load.free_room(query, nodes.nodes());
                 },
             .has_node_autoscaler = [this] { return has_node_autoscaler; },
             .budgets_over = [this](const kube::Pod&) { return budgets; },
             .pods_under = [&](const kube::DisruptionBudget&) { return seen.groups[0].pods; }},
         .resizes_on = other_resizes ? resizes_on : sizing::NodeResizes::Lookup{}});
    if (plan.actions.empty()) {
      return plan.held.empty() ? ""
                               : std::string{sizing::reason_of(plan.most_important_hold()->hold)};
    }
    std::vector<std::string> each;
    for (const auto& action : plan.actions) {
      const auto* const verb = action.method == sizing::UpdateMethod::eviction ? "evict" : "resize";
      each.push_back(fmt::format("{} {}", verb, action.pod->meta.key.name));
    }
    return fmt::to_string(fmt::join(each, ", "));
  }

  /// Decides, and sends every action, which the API server answers with `outcome`.
  std::string act(const sizing::Outcome& outcome = {}) {
    auto decision = decide();
    for (const auto& action : plan.actions) {
      tracker.note_sent(action, now);
      tracker.note_outcome(action, outcome, rules, now);
      reverts.note_sent(action, now);
      reverts.note_outcome(action, outcome, now);
    }
    return decision;
  }

  /// The spec has the new size, and the kubelet has not applied it.
  void begin_resize(kube::Pod& pod, kube::ResizeState state) const {
    pod.containers.edit()[0].spec.requests = vpa.recommendation().at(0).target;
    pod.resize = state;
    pod.resize_since = now;
  }

  static void finish_resize(kube::Pod& pod) {
    pod.containers.edit()[0].applied = pod.containers[0].spec;
    pod.resize = kube::ResizeState::none;
  }
};

}  // namespace plumb::objects
