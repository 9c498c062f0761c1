#include "cli/replay/replayed_vpa.hpp"

#include "sizing/decrease/trial_pods.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/settings/settings_resolver.hpp"
#include "sizing/update/need.hpp"

namespace plumb::cli {
namespace {

/// Raises `shared` so that it is enough for a pod that needs `own` too.
void raise_shared_size(sizing::PodSize& shared, sizing::PodSize own) {
  if (own.containers.empty()) return;
  if (shared.containers.empty()) {
    shared = std::move(own);
    return;
  }
  auto& ours = shared.containers.front();
  const auto& theirs = own.containers.front();
  for (const auto resource : all_resources) {
    const auto raise = [resource](kube::ResourceList& list, const kube::ResourceList& least) {
      list[resource] = std::max(list[resource], least[resource]);
    };
    raise(ours.wanted.requests, theirs.wanted.requests);
    raise(ours.lower_bound, theirs.lower_bound);
    raise(ours.upper_bound, theirs.upper_bound);
  }
}

kube::Pod resized_to(kube::Pod pod, const sizing::PodSize& size, Time now) {
  pod.containers.edit().front().spec = size.containers.front().wanted;
  pod.started = pod.ready_since = pod.resized_at = now;
  return pod;
}

}  // namespace

ReplayedVpa::ReplayedVpa(const sizing::RecommenderRules& rules, const sizing::UpdateRules& updates,
                         const std::optional<sizing::DecreaseRules>& decreases)
    : rules_(rules),
      updates_(updates),
      settings_(sizing::SettingsResolver{{.default_estimator = rules.estimator,
                                          .decreases = decreases.value_or(sizing::DecreaseRules{})}}
                    .settings_of({})),
      has_decrease_rules_(decreases.has_value()),
      model_{.containers = {kube::Container{.name = Name{"app"}}},
             .node = Name{"node"},
             .phase = kube::PodPhase::running} {
  // A replay has no nodes, and ignores --largest-node.
  rules_.caps_to_nodes = false;
}

PerResource<Amount> ReplayedVpa::requests() const {
  const auto& requests = model_.containers[0].spec.requests;
  return {kube::amount_in(requests, Resource::cpu), kube::amount_in(requests, Resource::memory)};
}

bool ReplayedVpa::see(const Round& round) {
  const bool is_first = !std::exchange(has_started_, true);
  if (is_first && has_decrease_rules_) start_from_actual_requests(round);
  if (round.have_pods_changed) observe(round);
  add_samples(round);
  return has_decrease_rules_ ? follow_decrease_rules(round) : follow_recommendation(round.end());
}

void ReplayedVpa::start_from_actual_requests(const Round& round) {
  auto& container = model_.containers.edit().front();
  for (const auto resource : all_resources) {
    std::optional<Amount> highest;
    for (const auto& reading : round.readings)
      highest = std::max(highest, reading.requested[resource]);
    if (highest) container.spec.requests[resource] = kube::quantity_of(resource, *highest);
  }
  container.original = kube::allocations_of(container.spec);
  model_.started = model_.ready_since = round.start();
}

kube::Pod ReplayedVpa::pod_named(const Name& name) const {
  auto pod = model_;
  pod.meta.key.name = pod.meta.uid = name;
  return pod;
}

void ReplayedVpa::observe(const Round& round) {
  static const auto vpa = std::make_shared<const kube::Vpa>();
  static const auto no_limit_ranges = std::make_shared<const sizing::NamespaceLimits>();
  sizing::VpaView view{.vpa = vpa,
                       .settings = settings_,
                       .limits = no_limit_ranges,
                       .keeps_sizes = has_decrease_rules_};
  auto& pods = view.groups.emplace_back().pods;
  for (const auto& [name, started] : round.pods)
    pods.push_back(std::make_shared<const kube::Pod>(pod_named(name)));
  if (trial_pod_) pods.push_back(trial_pod_);
  recommender_.observe(std::make_shared<const sizing::VpaView>(std::move(view)), {}, round.end());
}

void ReplayedVpa::add_samples(const Round& round) {
  const bool is_job = round.readings.front().is_job;
  rules_.sample_stands_for = std::max<Duration>(round.interval, 1min);
  if (has_decrease_rules_) {
    // The time between the runs of a Job counts as history.
    rules_.history.longest_sample_gap =
        is_job ? sizing::evidence_lasts
               : std::max(sizing::HistoryRules{}.longest_sample_gap, round.interval * 3 / 2);
  }
  std::vector<sizing::Sample> samples;
  samples.reserve(round.readings.size());
  for (const auto& reading : round.readings) {
    samples.push_back({.pod = kube::pod_id(reading.pod.view()),
                       .container = model_.containers[0].name,
                       .at = reading.at,
                       .used = {reading.used.cpu, reading.used.memory},
                       // The peak of a Job's pod counts in full, as that of an old pod does.
                       .pod_started = is_job ? Time{} : round.pods.at(reading.pod)});
  }
  recommender_.add_samples(samples, round.end());
}

bool ReplayedVpa::follow_recommendation(Time now) {
  const auto recommendation = recommender_.recommend().recommendation;
  if (recommendation.empty() || recommendation[0].target == model_.containers[0].spec.requests)
    return false;
  return resize_if_due(size_of(model_, recommendation, {}), now);
}

bool ReplayedVpa::follow_decrease_rules(const Round& round) {
  const auto now = round.end();
  auto outcome = recommender_.recommend();
  recommender_.decide_on_decreases(outcome, false, std::nullopt, now);

  // The floors read from the VPA's status whether there is enough history.
  auto view = recommender_.view();
  view.vpa = std::make_shared<const kube::Vpa>(
      kube::Vpa{.status = {outcome.recommendation, std::move(outcome.conditions)}});
  const auto& keeper = *recommender_.size_keeper();
  const sizing::FloorFinder floors{view, now, keeper.recent_use().get(), &keeper.record()};
  sizing::PodSize shared;
  for (const auto& reading : round.readings) {
    const auto pod = pod_named(reading.pod);
    raise_shared_size(shared, size_of(pod, outcome.recommendation, floors.for_running_pod(pod)));
  }
  const bool is_resized = resize_if_due(shared, now);
  if (update_trial_pod(round, outcome.recommendation, floors) || is_resized) observe(round);
  return is_resized;
}

/// Returns whether the trial pod has come or gone.
bool ReplayedVpa::update_trial_pod(const Round& round, const kube::Recommendation& recommendation,
                                   const sizing::FloorFinder& floors) {
  const auto* const trial = floors.open_trial();
  if (trial && trial_pod_ && trial_pod_->resized_at >= trial->began) return false;
  const bool had_pod = std::exchange(trial_pod_, nullptr) != nullptr;
  if (!trial) return had_pod;
  for (const auto& reading : round.readings) {
    const auto pod = pod_named(reading.pod);
    const auto size =
        size_of(pod, recommendation, floors.for_running_pod(pod, {.joins_trial = true}));
    if (!is_due(size, round.end()) || !sizing::would_join(*trial, pod, size.changes())) continue;
    // No real pod has a space in its name.
    trial_pod_ = std::make_shared<const kube::Pod>(
        resized_to(pod_named(Name{"trial pod"}), size, round.end()));
    return true;
  }
  return had_pod;
}

sizing::PodSize ReplayedVpa::size_of(const kube::Pod& pod,
                                     const kube::Recommendation& recommendation,
                                     const sizing::PodFloors& floors) const {
  const auto& view = recommender_.view();
  return sizing::size_pod(pod, view.vpa->spec, recommendation, *view.limits, floors);
}

bool ReplayedVpa::is_due(const sizing::PodSize& size, Time now) const {
  if (size.containers.empty()) return false;
  const auto need = sizing::need_of(model_, size, recommender_.view().vpa->spec, updates_, now);
  const auto due = sizing::due_from(need, model_, updates_);
  return due && *due <= now;
}

bool ReplayedVpa::resize_if_due(const sizing::PodSize& size, Time now) {
  if (!is_due(size, now)) return false;
  model_ = resized_to(std::move(model_), size, now);
  return true;
}

}  // namespace plumb::cli
