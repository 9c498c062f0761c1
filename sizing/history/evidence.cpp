#include "sizing/history/evidence.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/history/histogram.hpp"

namespace plumb::sizing {
namespace {

using kube::Evidence;

void extend(Evidence& evidence, const Evidence& later) {
  if (evidence.last == Time{} || later.first - evidence.last >= evidence_lasts) {
    evidence.watched = {};
    evidence.first = evidence.last = later.first;
    if (later.first - evidence.last_run >= evidence_lasts) evidence.runs = 0;
  }
  const auto overlap = std::max(std::min(evidence.last, later.last) - later.first, Duration{});
  evidence.watched += later.watched - std::min({overlap, evidence.watched, later.watched});
  evidence.last = std::max(evidence.last, later.last);
}

}  // namespace

void note_sample(Evidence& evidence, Time at, Duration longest_gap) {
  if (at <= evidence.last) return;
  const bool continues = evidence.last != Time{} && at - evidence.last <= longest_gap;
  const auto from = continues ? evidence.last : at;
  extend(evidence, {.watched = at - from, .first = from, .last = at});
}

void note_peak(kube::DailyPeaks& peaks, Time at, Amount amount) {
  // A peak is dated by the end of its day, so that one entry for each day is enough.
  const kube::DailyPeak fresh{std::chrono::ceil<std::chrono::days>(at),
                              std::min(amount, largest_estimate)};
  const auto covers = [](const kube::DailyPeak& a, const kube::DailyPeak& b) {
    return a.at >= b.at && a.amount >= b.amount;
  };
  if (std::ranges::any_of(peaks, [&](const auto& peak) { return covers(peak, fresh); })) return;
  std::erase_if(peaks, [&](const auto& peak) {
    return covers(fresh, peak) || at - peak.at >= evidence_lasts;
  });
  peaks.insert(std::ranges::lower_bound(peaks, fresh.at, {}, &kube::DailyPeak::at), fresh);
}

bool note_run(Evidence& evidence, Time started, Time ended) {
  const bool was_watched = evidence.first != Time{} && ended + 1s > evidence.first;
  if (!was_watched || started < evidence.last_run || ended <= evidence.last_run) return false;
  ++evidence.runs;
  evidence.last_run = ended;
  return true;
}

void merge(Evidence& evidence, const Evidence& other) {
  for (const auto& [at, amount] : other.peaks) note_peak(evidence.peaks, at, amount);
  evidence.runs = std::max(evidence.runs, other.runs);
  evidence.last_run = std::max(evidence.last_run, other.last_run);
  if (other.last == Time{}) return;
  Evidence later{other.watched, other.first, other.last};
  if (evidence.last != Time{} && later.first < evidence.first) {
    std::swap(evidence.watched, later.watched);
    std::swap(evidence.first, later.first);
    std::swap(evidence.last, later.last);
  }
  extend(evidence, later);
}

Evidence evidence_from_v3(const kube::SavedHistory& saved) {
  if (!saved.first_sample || !saved.last_sample) return {};
  const auto last = *saved.last_sample;
  const auto first = std::min(std::max(*saved.first_sample, saved.resumed), last);
  const auto span = last - first;
  Evidence evidence{saved.sample_count > span / 1min ? span : 1min * saved.sample_count, first,
                    last};
  const Histogram closed{Resource::memory, saved.histograms.memory};
  if (!closed.empty()) note_peak(evidence.peaks, last, closed.percentile(1));
  if (!saved.open_windows) return evidence;
  for (const auto& window : saved.open_windows->named)
    note_peak(evidence.peaks, last, window.usage_peak);
  for (const auto& group : saved.open_windows->pooled) note_peak(evidence.peaks, last, group.peak);
  return evidence;
}

bool has_lapsed(const Evidence& evidence, Time now) {
  return evidence.last != Time{} && now - evidence.last >= evidence_lasts;
}

Amount highest_peak(const kube::DailyPeaks& peaks, Time now) {
  Amount highest;
  for (const auto& [at, amount] : peaks) {
    if (now - at < evidence_lasts) highest = std::max(highest, amount);
  }
  return highest;
}

}  // namespace plumb::sizing
