#include "cli/replay/replayed_pod.hpp"

#include "sizing/settings/settings_resolver.hpp"
#include "sizing/update/need.hpp"

namespace plumb::sizing {

ReplayedPod::ReplayedPod(RecommenderRules rules, const UpdateRules& updates, Time start)
    : rules_(rules),
      updates_(updates),
      pod_{.containers = {kube::Container{.name = Name{"app"}}},
           .node = Name{"node"},
           .phase = kube::PodPhase::running},
      sample_{id_of(pod_), pod_.containers[0].name} {
  const SettingsResolver resolver{{.default_estimator = rules.estimator}};
  const VpaView view{std::make_shared<const kube::Vpa>(), resolver.settings_of({})};
  history_.observe(std::make_shared<const VpaView>(view), {}, start);
}

bool ReplayedPod::see(const Reading& reading, Duration interval) {
  rules_.sample_stands_for = std::max<Duration>(interval, 1min);
  sample_.at = reading.at;
  sample_.used = {reading.used.cpu, reading.used.memory};
  history_.add(sample_);
  const auto recommendation = history_.recommend();
  if (recommendation.empty() || recommendation[0].target == pod_.containers[0].spec.requests) {
    return false;
  }

  const auto& spec = history_.view().vpa->spec;
  const auto size = size_pod(pod_, spec, recommendation, {});
  if (size.containers.empty()) return false;
  const auto due = due_from(need_of(pod_, size, spec, updates_, reading.at), pod_, updates_);
  if (!due || *due > reading.at) return false;

  const auto& wanted = size.containers[0].wanted;
  pod_.containers = {kube::Container{.name = sample_.container, .spec = wanted}};
  pod_.started = reading.at;
  for (const auto resource : all_resources) {
    requests_[resource] = kube::amount_in(wanted.requests, resource);
  }
  return true;
}

}  // namespace plumb::sizing
