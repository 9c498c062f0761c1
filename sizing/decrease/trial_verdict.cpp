#include "sizing/decrease/trial_verdict.hpp"

#include <cmath>

#include "kube/base/readable.hpp"

namespace plumb::sizing {
namespace {

using kube::Trouble;

/// How many events a group of pods had, and how much opportunity for them.
struct Rate {
  double events = 0;
  double exposure = 0;

  bool exceeds(const Rate& other) const {
    return events * other.exposure > other.events * exposure;
  }
};

/// The chance that at least `tried.events` of all events fall to `tried`, if both are alike.
double chance_of(const Rate& tried, const Rate& others) {
  const auto share = tried.exposure / (tried.exposure + others.exposure);
  const auto all = std::floor(tried.events) + std::ceil(others.events);
  const auto counted = static_cast<int>(std::min(tried.events, 10'000.0));
  double log_term = all * std::log1p(-share);
  double fewer = 0;
  for (int events = 0; events < counted; ++events) {
    fewer += std::exp(log_term);
    log_term += std::log((all - events) / (events + 1) * share / (1 - share));
  }
  return 1 - fewer;
}

/// `usual` covers the day before the trial too. It counts unless the control is worse off now.
TrialVerdict::Type compare(const Rate& tried, const Rate& control, const Rate& usual) {
  // A trial is judged after every event, so this is well below the error that is acceptable.
  constexpr double too_unlikely = 0.002;
  using enum TrialVerdict::Type;
  const auto& others = control.exceeds(usual) ? control : usual;
  if (tried.events < 2 || Rate{3 * others.events, others.exposure}.exceeds(tried)) return fine;
  if (others.events < 1) return worse;
  return chance_of(tried, others) < too_unlikely ? worse : unsure;
}

/// Time not Ready counts in outages of this length, so that one usual outage is one event.
Duration outage_length(const kube::Trial& trial, const Trouble& usual) {
  const auto least = std::clamp<Duration>(trial.lasts / 4, 15s, 1min);
  return usual.outages > 0 ? std::max(least, usual.unready / usual.outages) : least;
}

bool lowers_a_cpu_limit(const kube::Trial& trial) {
  return std::ranges::any_of(trial.size,
                             [](const auto& one) { return one.second.cpu.limit.value > 0; });
}

}  // namespace

TrialVerdict judge_trial(const kube::SizeRecord& record) {
  const auto& trial = *record.trial;
  auto usual = record.today;
  usual += record.yesterday;
  TrialVerdict verdict;
  const auto consider = [&](std::string_view reason, const auto& rate_of, const auto& words) {
    const auto type = compare(rate_of(trial.tried), rate_of(trial.control), rate_of(usual));
    if (type <= verdict.type) return;
    const bool has_control = trial.control.pod_time > 0s;
    const auto& others = has_control ? trial.control : usual;
    verdict = {type, reason,
               fmt::format("the trial pods had {} in {}, against {} in {} {}", words(trial.tried),
                           kube::readable(trial.tried.pod_time), words(others),
                           kube::readable(others.pod_time),
                           has_control ? "of the other pods" : "before the trial")};
  };
  consider(
      "Restarts",
      [](const Trouble& it) {
        return Rate{static_cast<double>(it.restarts), to_seconds(it.pod_time)};
      },
      [](const Trouble& it) {
        return fmt::format("{} restart{}", it.restarts, it.restarts == 1 ? "" : "s");
      });
  consider(
      "NotReady",
      [outage = to_seconds(outage_length(trial, usual))](const Trouble& it) {
        return Rate{to_seconds(it.unready) / outage, to_seconds(it.pod_time)};
      },
      [](const Trouble& it) { return kube::readable(it.unready) + " not Ready"; });
  if (!lowers_a_cpu_limit(trial)) return verdict;
  consider(
      "CpuAtLimit",
      [](const Trouble& it) {
        return Rate{static_cast<double>(it.pinned), static_cast<double>(it.readings)};
      },
      [](const Trouble& it) {
        return fmt::format("{} of {} readings at the CPU limit", it.pinned, it.readings);
      });
  return verdict;
}

}  // namespace plumb::sizing
