#include "actors/updater/pause_gauges.hpp"

#include "sizing/update/memory_guard.hpp"

namespace plumb::actors {
namespace {

Metrics::Labels labels_of_pause(const kube::Pause& pause, const kube::ObjectKey& key) {
  using enum kube::Pause::Cause;
  if (pause.cause == cluster)
    return {{"scope", "cluster"}, {"vpa_namespace", ""}, {"vpa_name", ""}};
  const bool is_of_vpa = pause.cause != name_space;
  return {{"scope", is_of_vpa ? "vpa" : "namespace"},
          {"vpa_namespace", key.ns.str()},
          {"vpa_name", is_of_vpa ? key.name.str() : ""}};
}

}  // namespace

void PauseGauges::follow(const kube::ObjectKey& vpa, const sizing::VpaViewPtr& view, Time now) {
  if (!view || !view->is_paused_or_pinned(now)) {
    are_outdated_ |= views_.erase(vpa) > 0;
    return;
  }
  const auto old = std::exchange(views_[vpa], view);
  are_outdated_ |=
      !old || old->settings != view->settings || old->pauses_at(now) != view->pauses_at(now);
}

void PauseGauges::report(Metrics& metrics, Time now) {
  std::erase_if(views_, [&](const auto& one) { return !one.second->is_paused_or_pinned(now); });
  GaugeSeries::Values paused;
  GaugeSeries::Values pinned;
  GaugeSeries::Values killed;
  for (const auto& [key, view] : views_) {
    for (const auto* const pause : view->pauses_at(now)) {
      if (pause) paused[labels_of_pause(*pause, key)] = 1;
    }
    const auto labels = [&, &vpa = key] {
      return Metrics::Labels{{"vpa_namespace", vpa.ns.str()}, {"vpa_name", vpa.name.str()}};
    };
    if (view->pin_at(now)) pinned[labels()] = 1;
    if (view->vpa->spec.mode() != kube::UpdateMode::off &&
        sizing::is_being_oom_killed(*view, now)) {
      killed[labels()] = 1;
    }
  }
  paused_.set(metrics, metric::paused, paused);
  pinned_.set(metrics, metric::pinned, pinned);
  killed_.set(metrics, metric::killed_while_paused, killed);
  are_outdated_ = false;
}

void PauseGauges::clear(Metrics& metrics) {
  views_.clear();
  report(metrics, Time{});
}

}  // namespace plumb::actors
