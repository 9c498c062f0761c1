#include "cli/replay/replayed_pod.hpp"

#include "sizing/settings/settings_resolver.hpp"
#include "sizing/update/need.hpp"

namespace plumb::cli {

ReplayedPod::ReplayedPod(const sizing::RecommenderRules& rules, const sizing::UpdateRules& updates,
                         Time start)
    : rules_(rules),
      updates_(updates),
      pod_{.containers = {kube::Container{.name = Name{"app"}}},
           .node = Name{"node"},
           .phase = kube::PodPhase::running},
      sample_{sizing::id_of(pod_), pod_.containers[0].name} {
  // A replay has no nodes, and ignores --largest-node.
  rules_.caps_to_nodes = false;
  const sizing::SettingsResolver resolver{{.default_estimator = rules.estimator}};
  const sizing::VpaView view{std::make_shared<const kube::Vpa>(), resolver.settings_of({})};
  recommender_.observe(std::make_shared<const sizing::VpaView>(view), {}, start);
}

bool ReplayedPod::see(const Reading& reading, Duration interval) {
  rules_.sample_stands_for = std::max<Duration>(interval, 1min);
  sample_.at = reading.at;
  sample_.used = {reading.used.cpu, reading.used.memory};
  recommender_.add_samples({&sample_, 1}, reading.at);
  const auto recommendation = recommender_.recommend().recommendation;
  if (recommendation.empty() || recommendation[0].target == pod_.containers[0].spec.requests) {
    return false;
  }

  const auto& spec = recommender_.view().vpa->spec;
  const auto size = sizing::size_pod(pod_, spec, recommendation, {});
  if (size.containers.empty()) return false;
  const auto due =
      sizing::due_from(sizing::need_of(pod_, size, spec, updates_, reading.at), pod_, updates_);
  if (!due || *due > reading.at) return false;

  const auto& wanted = size.containers[0].wanted;
  pod_.containers = {kube::Container{.name = sample_.container, .spec = wanted}};
  pod_.started = reading.at;
  for (const auto resource : all_resources) {
    requests_[resource] = kube::amount_in(wanted.requests, resource);
  }
  return true;
}

}  // namespace plumb::cli
