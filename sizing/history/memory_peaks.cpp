#include "sizing/history/memory_peaks.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

using kube::PeakWindow;
using kube::PooledWindows;

void add_pool(Histogram& histogram, const std::vector<PooledWindows>& pool, Duration half_life) {
  for (const auto& [end, peak, count] : pool) {
    histogram.add(peak, static_cast<double>(count), end, half_life);
  }
}

/// Gives the group the mean end of its windows, so that together they combine about the same.
void add_to_group(PooledWindows& group, const PooledWindows& more) {
  if (more.count == 0) return;
  group.count += more.count;
  group.peak = std::max(group.peak, more.peak);
  group.end += (more.end - group.end) / group.count * more.count;
}

/// A sample from before the pod's start, as in imported history, means that the pod is older.
void note_age(PeakWindow& window, Time pod_started, Time at, const HistoryRules& rules) {
  if (window.end == Time{}) window.young_since = std::min(pod_started, at);
  if (at - window.young_since >= rules.pods_are_young_for()) window.young_since = {};
}

/// A young pod's age at its last sample, and at least one scrape interval.
Duration age_of(const PeakWindow& window) {
  return std::max<Duration>(window.last_sample - window.young_since, 15s);
}

/// A pod that was deleted young might have used more later. So if its peak is below the established
/// one, the peak's weight is in proportion to the pod's age.
double weight_on_leaving(const PeakWindow& window, Amount established, const HistoryRules& rules) {
  const auto bucket_end =
      bucket_start(Resource::memory, bucket_of(Resource::memory, window.peak()) + 1);
  if (!window.is_young() || !rules.young_pods_only_raise || rules.pods_run_to_completion ||
      bucket_end >= established) {
    return 1;
  }
  return std::min(1.0, to_seconds(age_of(window)) / to_seconds(rules.pods_are_young_for()));
}

bool is_lower(const Histogram& a, const Histogram& b, const HistoryRules& rules) {
  return a.percentile(rules.memory_percentile) < b.percentile(rules.memory_percentile);
}

}  // namespace

MemoryPeaks::MemoryPeaks(const kube::SavedHistory& saved)
    : closed_(Resource::memory, saved.histograms.memory),
      ooms_counted_until_(saved.saved_at.value_or(Time{})) {
  if (!saved.open_windows) return;
  windows_ = saved.open_windows->named;
  pool_ = saved.open_windows->pooled;
  ooms_counted_until_ = saved.open_windows->ooms_counted_until;
  std::ranges::sort(windows_, {}, &PeakWindow::pod);
  std::ranges::sort(pool_, {}, &PooledWindows::peak);
  std::erase_if(pool_, [](const PooledWindows& group) { return group.count == 0; });
}

PeakWindow& MemoryPeaks::window_of(PodId pod) {
  const auto at = std::ranges::lower_bound(windows_, pod, {}, &PeakWindow::pod);
  if (at != windows_.end() && at->pod == pod) return *at;
  // Most workloads have a few pods, and doubling would leave a quarter of the room unused.
  const auto place = at - windows_.begin();
  if (windows_.size() < 16) windows_.reserve(windows_.size() + 1);
  return *windows_.insert(windows_.begin() + place, {.pod = pod, .last_oom = ooms_counted_until_});
}

/// Which pod had which window is not known, so each takes the lowest that fits what it uses now.
void MemoryPeaks::resume_from_pool(PeakWindow& window, Amount seen) {
  if (pool_.empty() || window.is_young()) return;
  auto group = std::ranges::lower_bound(pool_, seen, {}, &PooledWindows::peak);
  if (group == pool_.end()) --group;
  window.end = group->end;
  window.usage_peak = group->peak;
  window.is_open = true;
  if (--group->count == 0) pool_.erase(group);
}

void MemoryPeaks::record(PeakWindow& window, Time at, Amount amount, Amount PeakWindow::* peak,
                         const HistoryRules& rules) {
  if (window.end == Time{}) resume_from_pool(window, amount);
  if (window.end == Time{}) window.end = at;
  if (at >= window.end) {
    close(window, rules);
    window.end += ((at - window.end) / rules.memory_window + 1) * rules.memory_window;
  }
  if (window.is_open && amount <= window.peak()) return;
  window.*peak = amount;
  window.is_open = true;
  // After a long gap this leaves nothing of the established peaks.
  if (!window.is_young()) closed_.advance_to(window.end, rules.half_life.memory);
}

void MemoryPeaks::close(PeakWindow& window, const HistoryRules& rules, double weight) {
  if (!std::exchange(window.is_open, false)) return;
  closed_.add(window.peak(), weight, window.end, rules.half_life.memory);
  window.usage_peak = window.oom_peak = {};
}

bool MemoryPeaks::add(const Sample& sample, const HistoryRules& rules) {
  auto& window = window_of(sample.pod);
  if (sample.at <= window.last_sample) return false;
  window.last_sample = sample.at;
  note_age(window, sample.pod_started, sample.at, rules);
  if (sample.used.memory) {
    const auto used = std::min(*sample.used.memory, largest_estimate);
    record(window, sample.at, used, &PeakWindow::usage_peak, rules);
  }
  const auto has_ended = [&](const PooledWindows& group) { return group.end <= sample.at; };
  if (!pool_.empty() && std::ranges::all_of(pool_, has_ended)) close_pool(rules);
  return true;
}

void MemoryPeaks::close_pool(const HistoryRules& rules) {
  add_pool(closed_, std::exchange(pool_, {}), rules.half_life.memory);
}

std::optional<Amount> MemoryPeaks::bump_for(const Oom& oom, const HistoryRules& rules) {
  const auto& window = window_of(oom.pod);
  if (oom.at <= window.last_oom) return std::nullopt;
  // Usage above the limit at the time of the kill is from after a resize.
  const auto seen =
      oom.size.limit > Amount{} ? std::min(window.usage_peak, oom.size.limit) : window.usage_peak;
  // Earlier bumps are left out, so that a crash loop at one size does not compound.
  const auto used = std::min(std::max(oom.size.request, seen), largest_estimate);
  return std::max(plus(used, truncated(rules.oom_min_bump_bytes)),
                  times(used, rules.oom_bump_ratio));
}

void MemoryPeaks::add(const Oom& oom, Amount peak, const HistoryRules& rules) {
  auto& window = window_of(oom.pod);
  window.last_oom = oom.at;
  window.oom_cause = oom.cause;
  note_age(window, oom.pod_started, oom.at, rules);
  record(window, oom.at, peak, &PeakWindow::oom_peak, rules);
}

bool MemoryPeaks::retain(const std::function<bool(const PeakWindow&)>& is_present,
                         const HistoryRules& rules) {
  if (std::ranges::all_of(windows_, is_present)) return false;
  const auto established = histogram(rules).percentile(rules.memory_percentile);
  for (auto& window : windows_) {
    if (!is_present(window)) close(window, rules, weight_on_leaving(window, established, rules));
  }
  std::erase_if(windows_, std::not_fn(is_present));
  return true;
}

void MemoryPeaks::raise(const PeakWindow& theirs, const HistoryRules& rules) {
  auto& ours = window_of(theirs.pod);
  if (theirs.last_oom > ours.last_oom) ours.oom_cause = theirs.oom_cause;
  ours.last_oom = std::max(ours.last_oom, theirs.last_oom);
  if (!theirs.is_open) return;
  if (ours.end == Time{}) ours.young_since = theirs.young_since;
  if (ours.end == Time{}) resume_from_pool(ours, theirs.peak());
  if (ours.end == Time{}) ours.end = theirs.end;
  const auto at = std::min(std::max(theirs.last_sample, theirs.last_oom), theirs.end - 1ns);
  // A window of theirs that ended before ours began is in our histogram already.
  if (theirs.end <= ours.end - rules.memory_window) return;
  record(ours, at, theirs.usage_peak, &PeakWindow::usage_peak, rules);
  record(ours, at, theirs.oom_peak, &PeakWindow::oom_peak, rules);
}

void MemoryPeaks::raise_to(const MemoryPeaks& other, const std::function<bool(PodId)>& is_present,
                           const HistoryRules& rules) {
  std::vector<const PeakWindow*> of_absent_pods;
  for (const auto& theirs : other.windows_) {
    if (is_present(theirs.pod)) {
      raise(theirs, rules);
    } else if (theirs.is_open) {
      of_absent_pods.push_back(&theirs);
    }
  }
  if (of_absent_pods.empty()) return;
  // Such a window may be in our histogram already, unless its peak is higher than all of ours.
  const auto highest = histogram(rules).percentile(1);
  for (const auto* const theirs : of_absent_pods) {
    if (theirs->peak() >= highest)
      closed_.add(theirs->peak(), 1, theirs->end, rules.half_life.memory);
  }
}

void MemoryPeaks::merge(const MemoryPeaks& other, const HistoryRules& rules) {
  closed_.merge(other.closed_, rules.half_life.memory);
  add_pool(closed_, other.pool_, rules.half_life.memory);
  for (const auto& theirs : other.windows_) {
    auto& ours = window_of(theirs.pod);
    auto earlier = theirs;
    if (theirs.last_sample > ours.last_sample || ours.end == Time{}) std::swap(earlier, ours);
    if (earlier.end <= ours.end - rules.memory_window) close(earlier, rules);
    raise(earlier, rules);
  }
}

/// Adds young pods in groups, the oldest first. A new group starts at a quarter of the previous
/// group's age, and may not lower the target that the older groups give.
MemoryPeaks::Combined MemoryPeaks::combine(const HistoryRules& rules) const {
  auto all = closed_;
  std::vector<const PeakWindow*> young;
  for (const auto& window : windows_) {
    if (!window.is_open) continue;
    if (window.is_young() && rules.young_pods_only_raise) {
      young.push_back(&window);
    } else {
      all.add(window.peak(), 1, window.end, rules.half_life.memory);
    }
  }
  add_pool(all, pool_, rules.half_life.memory);
  if (young.empty()) return {std::move(all)};

  std::ranges::stable_sort(young, std::greater{}, [](const auto* one) { return age_of(*one); });
  auto highest = all;
  auto oldest_in_group = age_of(*young.front());
  for (const auto* const window : young) {
    if (4 * age_of(*window) <= oldest_in_group) {
      if (!is_lower(all, highest, rules)) highest = all;
      oldest_in_group = age_of(*window);
    }
    all.add(window->peak(), 1, window->end, rules.half_life.memory);
  }
  if (is_lower(all, highest, rules)) return {std::move(highest), true};
  return {std::move(all)};
}

kube::OpenWindows MemoryPeaks::open_windows() const {
  kube::OpenWindows saved{.named = windows_, .ooms_counted_until = ooms_counted_until_};
  std::map<std::size_t, PooledWindows> groups;
  for (const auto& group : pool_)
    add_to_group(groups[bucket_of(Resource::memory, group.peak)], group);

  if (saved.named.size() > most_named_windows) {
    std::ranges::sort(saved.named, std::greater{}, [](const PeakWindow& window) {
      return std::tuple{window.last_oom, window.peak(), window.pod};
    });
    for (; saved.named.size() > most_named_windows; saved.named.pop_back()) {
      const auto& window = saved.named.back();
      saved.ooms_counted_until = std::max(saved.ooms_counted_until, window.last_oom);
      // In the pool a young pod's window would look like an old pod's. Its next sample restores it.
      if (!window.is_open || window.is_young()) continue;
      add_to_group(groups[bucket_of(Resource::memory, window.peak())],
                   {window.end, window.peak(), 1});
    }
  }
  for (const auto& [bucket, group] : groups) saved.pooled.push_back(group);
  return saved;
}

}  // namespace plumb::sizing
