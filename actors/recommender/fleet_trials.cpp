#include "actors/recommender/fleet_trials.hpp"

#include "actors/telemetry/log.hpp"

namespace plumb::actors {

FleetTrials::FleetTrials(Metrics& metrics)
    : metrics_(metrics), paused_(metrics(metric::trials_paused)) {}

void FleetTrials::resume(const msg::VpasChanged& fleet, Time now) {
  const std::scoped_lock lock{mutex_};
  for (const auto& change : fleet.changes) {
    if (change.view && change.view->keeps_sizes && change.view->sizes)
      breaker_.note(change.key, *change.view->sizes, now);
  }
  breaker_.judge();
}

std::optional<Time> FleetTrials::note(const kube::ObjectKey& vpa, const kube::SizeRecord& record,
                                      Time now) {
  const std::scoped_lock lock{mutex_};
  breaker_.note(vpa, record, now);
  breaker_.judge();
  return breaker_.paused_until(now);
}

void FleetTrials::report(Time now) {
  const std::scoped_lock lock{mutex_};
  const auto until = breaker_.paused_until(now);
  if (until && paused_.Value() == 0)
    log::warning("trials_paused", {{"until", kube::format_time(*until)}});
  paused_.Set(until ? 1 : 0);
}

kube::Event FleetTrials::announce(const kube::Vpa& vpa, const sizing::SizeNews& news) {
  kube::Event event{&kube::kinds::vpa, vpa.meta.key, vpa.meta.uid,
                    "vpa-recommender", "",           news.message};
  const auto report = [&](std::string_view reason, std::string_view logged_as, bool is_warning) {
    event.reason = reason;
    event.is_warning = is_warning;
    (is_warning ? log::warning : log::info)(logged_as,
                                            {{"vpa", vpa.meta.key}, {"detail", news.message}});
  };
  using enum sizing::SizeNews::Type;
  switch (news.type) {
    case trial_started:
      metrics_(metric::started_trials).Increment();
      report("TrialStarted", "trial_started", false);
      break;
    case trial_passed:
      metrics_(metric::passed_trials).Increment();
      report("TrialPassed", "trial_passed", false);
      break;
    case rolled_back:
      metrics_(metric::rollbacks, {{"reason", news.cause.str()}}).Increment();
      report("DecreaseRolledBack", "decrease_rolled_back", true);
      break;
    case rescued:
      metrics_(metric::rescues, {{"resource", news.cause.str()}}).Increment();
      report("PodRescued", "pod_rescued", true);
      break;
  }
  return event;
}

}  // namespace plumb::actors
