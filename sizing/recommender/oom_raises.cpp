#include "sizing/recommender/oom_raises.hpp"

#include <algorithm>

#include "sizing/history/future_times.hpp"
#include "sizing/proportional/stabilizer.hpp"
#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

using Streak = std::pair<Name, kube::OomStreak>;

/// If the kills had continued, there would have been another raise within this time.
constexpr Duration streak_lasts = 24h;

/// Changes with the pod template, the VPA's spec, and the annotations that the recommender reads.
std::uint32_t settings_of(const VpaView& view) {
  const auto& settings = view.settings->recommender;
  auto hash = static_cast<std::uint64_t>(settings.estimator);
  for (const auto& container : settings.whole_cpu_containers) hash += stable_hash(container.view());
  if (const auto& rules = settings.proportional_rules) {
    for (const auto& one : *rules) hash += fingerprint_of(one.rule);
  }
  constexpr std::uint64_t odd_multiplier = 0x9e3779b1;
  return view.template_hash + static_cast<std::uint32_t>(view.vpa->meta.generation) +
         static_cast<std::uint32_t>(hash * odd_multiplier);
}

bool was_killed(const kube::Pod& pod, const Name& container) {
  const auto* const found = pod.find(container);
  return found && found->oom_kill;
}

}  // namespace

void OomRaises::resume(const VpaView& view) {
  for (const auto& checkpoint : view.checkpoints) {
    if (const auto& saved = checkpoint->history.oom_streak)
      streaks_.emplace_back(checkpoint->container, *saved);
  }
  const auto& vpa = *view.vpa;
  const auto* const stated = find_condition(vpa.status, "OomRaisesLimited");
  if (!view.checkpoints.empty() || !stated || !stated->since ||
      vpa.status.observed_generation != vpa.meta.generation) {
    return;
  }
  // The condition does not name its container in a form that is meant to be read back.
  for (const auto& entry : vpa.recommendation()) {
    streaks_.emplace_back(entry.container,
                          kube::OomStreak{most_in_a_row, {}, *stated->since, settings_of(view)});
  }
}

void OomRaises::observe(const VpaView& view, Time now) {
  if (streaks_.empty()) return;
  for (auto& [container, streak] : streaks_) {
    if (is_in_future(streak.last_raise, now))
      streak.last_raise = std::chrono::floor<std::chrono::seconds>(now);
  }
  std::optional<Time> last_success;
  view.for_each_pod(
      [&](const kube::Pod& pod) { last_success = std::max(last_success, pod.succeeded_at); });
  std::erase_if(streaks_, [&](const Streak& one) {
    const auto& streak = one.second;
    return streak.settings != settings_of(view) || last_success >= streak.last_raise ||
           now - streak.last_raise > streak_lasts;
  });
}

void OomRaises::note_sample(const Sample& sample, const VpaView& view) {
  const auto streak = std::ranges::find(streaks_, sample.container, &Streak::first);
  if (streak == streaks_.end() || sample.at < streak->second.last_raise) return;
  bool has_victim = false;
  bool is_from_victim = false;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() || !was_killed(pod, sample.container)) return;
    has_victim |= !pod.ready_since;
    is_from_victim |= id_of(pod) == sample.pod;
  });
  if (is_from_victim || !has_victim) streaks_.erase(streak);
}

bool OomRaises::admit(const Name& container, Amount peak, const VpaView& view, Time now) {
  auto found = std::ranges::find(streaks_, container, &Streak::first);
  if (found == streaks_.end()) found = streaks_.insert(found, {container, {}});
  auto& streak = found->second;
  if (peak <= streak.peak) return true;
  if (streak.raises >= most_in_a_row && now < streak.last_raise + pause) return false;
  streak = {streak.raises + 1, peak, std::chrono::floor<std::chrono::seconds>(now),
            settings_of(view)};
  return true;
}

std::optional<kube::Condition> OomRaises::condition() const {
  const auto limited = std::ranges::find_if(
      streaks_, [](const Streak& one) { return one.second.raises >= most_in_a_row; });
  if (limited == streaks_.end()) return std::nullopt;
  const auto& [container, streak] = *limited;
  auto said = sizing::condition(
      "OomRaisesLimited", true, "RepeatedOomKills",
      fmt::format(
          "OOM kills have raised the memory of container {} {} times in a row with no usage "
          "sample. Plumb now raises it at most once an hour, next after {}. Find out why it is "
          "killed, or set minAllowed to what it needs",
          container, streak.raises, kube::format_time(streak.last_raise + pause)));
  said.since = streak.last_raise;
  return said;
}

Boxed<kube::OomStreak> OomRaises::save(const Name& container) const {
  const auto found = std::ranges::find(streaks_, container, &Streak::first);
  return found == streaks_.end() ? Boxed<kube::OomStreak>{} : Boxed{found->second};
}

}  // namespace plumb::sizing
