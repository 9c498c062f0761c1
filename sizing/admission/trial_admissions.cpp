#include "sizing/admission/trial_admissions.hpp"

#include "sizing/decrease/trial_pods.hpp"

namespace plumb::sizing {

bool TrialAdmissions::takes_place(const kube::Review& review, const WebhookCall& call,
                                  const VpaView& view, const FloorFinder& finder, Time now) {
  constexpr Duration cache_may_lag = 5s;
  const auto& trial = *finder.open_trial();
  const auto& pod = call.pod();
  const auto size = size_pod(pod, view.vpa->spec, view.vpa->recommendation(), *view.limits,
                             finder.for_new_pod(pod, {.joins_trial = true}));
  if (!would_join(trial, pod, size.changes())) return false;
  if (is_reinvocation(review, now))
    return has_tried_size(std::get<kube::Pod>(review.subject), trial.size, Time{});

  std::erase_if(bursts_, [&](const auto& one) { return now - one.second.last > cache_may_lag; });
  const auto places = places_in(trial, view);
  const auto burst = bursts_.find(view.key());
  const auto taken =
      std::max(places.taken + places.promised, burst == bursts_.end() ? 0 : burst->second.taken);
  if (taken >= places.all) return false;
  if (!review.dry_run) bursts_[view.key()] = {taken + 1, now};
  return true;
}

}  // namespace plumb::sizing
