#include "sizing/history/future_times.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sizing/history/container_history.hpp"

namespace plumb::sizing {
namespace {

/// The time of the newest sample or OOM kill in each histogram.
PerResource<Time> newest_times(const kube::SavedHistory& history, const HistoryRules& rules) {
  const auto last_sample = history.last_sample.value_or(Time{});
  PerResource<Time> newest{last_sample, last_sample};
  if (const auto& open = history.open_windows) {
    for (const auto& window : open->named)
      newest.memory = std::max({newest.memory, window.last_sample, window.last_oom});
  }
  // A reference time is near the newest weight, which for memory lies at the end of a window.
  for (const auto resource : all_resources) {
    const auto lead =
        rules.half_life[resource] + (resource == Resource::memory ? rules.memory_window : 0s);
    const auto reference = history.histograms[resource].reference.value_or(Time{});
    newest[resource] = std::max(newest[resource], reference - lead);
  }
  return newest;
}

/// How many samples there would be in a histogram, after decay, if they had come evenly until now.
double samples_after_decay(const kube::SavedHistory& history, Duration half_life, Time now) {
  const auto span = std::max(now - history.first_sample.value_or(now), half_life);
  return static_cast<double>(history.sample_count) * to_seconds(half_life) / to_seconds(span) /
         std::numbers::ln2;
}

/// The future sample's weight cannot be separated from the rest. So if it matters, this scales the
/// histogram until that sample weighs as much as one taken now. Returns whether the rest vanished.
bool bring_to_present(kube::SavedHistory& history, Resource resource, Duration half_life,
                      Time newest, Time now) {
  auto& histogram = history.histograms[resource];
  if (!histogram.reference || histogram.total_weight <= 0) {
    histogram = {};
    return false;
  }
  const auto half_lives = [&](Time time) { return to_seconds(time - now) / to_seconds(half_life); };
  // Weights are logarithms here, and as of now.
  const double one_sample = std::log2(resource == Resource::cpu ? cpu_sample_weight : 1);
  const double ahead = half_lives(newest);
  double total = std::log2(histogram.total_weight) + half_lives(*histogram.reference);
  // A peak enters the histogram only when its window closes.
  const bool holds_newest = one_sample + ahead <= total + 1;
  const bool has_faded = holds_newest && ahead >= half_lives_to_fade;
  const bool one_matters = one_sample + ahead >= total + std::log2(0.05);
  const bool has_many =
      total > one_sample + std::log2(4 * samples_after_decay(history, half_life, now));
  if (has_faded || (holds_newest && (one_matters || has_many))) total -= ahead;

  auto& reference = *histogram.reference;
  if (reference > now) reference -= ((reference - now) / half_life + 1) * half_life;
  histogram.total_weight = std::exp2(total - half_lives(reference));
  return has_faded;
}

void bring_to_present(kube::OpenWindows& open, const HistoryRules& rules, Time now) {
  for (auto& window : open.named) {
    if (!is_in_future(std::max(window.last_sample, window.last_oom), now)) continue;
    for (auto* time : {&window.end, &window.last_sample, &window.last_oom, &window.young_since})
      *time = std::min(*time, now);
  }
  for (auto& group : open.pooled) group.end = std::min(group.end, now + rules.memory_window);
  open.ooms_counted_until = std::min(open.ooms_counted_until, now);
}

}  // namespace

bool remove_future_times(kube::SavedHistory& history, const HistoryRules& rules, Time now) {
  const auto newest = newest_times(history, rules);
  const auto counted_until = history.open_windows ? history.open_windows->ooms_counted_until : now;
  if (!is_in_future(std::max({newest.cpu, newest.memory, counted_until}), now)) return false;

  for (const auto resource : all_resources) {
    if (!is_in_future(newest[resource], now)) continue;
    if (bring_to_present(history, resource, rules.half_life[resource], newest[resource], now)) {
      history.resumed = now;
    }
  }
  history.resumed = std::min(history.resumed, now);
  for (auto* time : {&history.saved_at, &history.first_sample, &history.last_sample}) {
    if (*time > now) *time = now;
  }
  if (history.open_windows) bring_to_present(*history.open_windows, rules, now);
  return true;
}

}  // namespace plumb::sizing
