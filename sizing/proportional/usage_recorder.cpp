#include "sizing/proportional/usage_recorder.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/base/clock_tolerance.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/proportional/leak.hpp"
#include "sizing/proportional/peaks_by_size.hpp"
#include "sizing/proportional/settled_use.hpp"

namespace plumb::sizing {
namespace {

PodId process_in(const kube::Pod& pod, const kube::Container& container) {
  return kube::pod_id(fmt::format("{}/{}/{}", pod.meta.key.name, pod.meta.uid, container.restarts));
}

/// A pod that is starting uses what it does at any size of the cluster.
std::map<Name, BusiestRead> busiest_in(const VpaView& view, std::span<const Sample> samples) {
  std::map<PodId, const kube::Pod*> pods;
  view.for_each_pod([&](const kube::Pod& pod) { pods[id_of(pod)] = &pod; });
  std::map<Name, BusiestRead> reads;
  for (const auto& sample : samples) {
    const auto pod = pods.find(sample.pod);
    const auto* const container = pod == pods.end() ? nullptr : pod->second->find(sample.container);
    if (!container || !sample.is_sized) continue;
    auto& read = reads[sample.container];
    if (sample.used.cpu && pod->second->ready_since)
      read.used.cpu = std::max({read.used.cpu, *sample.used.cpu, Amount{1}});
    if (read.at != Time{} && sample.used.memory <= read.used.memory) continue;
    read.used.memory = sample.used.memory.value_or(Amount{});
    read.at = sample.at;
    read.process = process_in(*pod->second, *container);
  }
  return reads;
}

bool is_running(PodId process, const Name& container, const VpaView& view) {
  bool is_found = false;
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto* const found = pod.find(container);
    is_found |= found && pod.is_live() && process_in(pod, *found) == process;
  });
  return is_found;
}

/// Such an entry would never expire.
bool has_future_times(const kube::UsageBySize& record, Time now) {
  auto latest = std::max(
      {record.last_read, record.steady.use.since, record.steady.use.peak_at, record.growth.since,
       record.leak ? std::max(record.leak->began, record.leak->grew_at) : Time{}});
  for (const auto& one : record.recent_sizes) latest = std::max(latest, one.until);
  for (const auto& one : record.settled) latest = std::max({latest, one.since, one.peak_at});
  for (const auto& one : record.peaks) {
    // A peak is dated by the end of its day.
    latest = std::max({latest, one.seen - 24h, one.after_kill.at});
    for (const auto resource : all_resources) {
      for (const auto& peak : one.peaks[resource]) latest = std::max(latest, peak.at - 24h);
    }
  }
  return is_in_future(latest, now);
}

/// Two sources of usage, or a bucket's end, differ by a little. `since` is the date from which the
/// record's own peaks may stand for this one.
void note_missed_peak(kube::UsageBySize& record, Resource resource, kube::DailyPeak peak,
                      Time since) {
  constexpr Amount first_bucket_of_cpu{11};
  const auto covers = [&](const kube::DailyPeak& known) {
    return known.at >= since && plus(times(known.amount, 1.15), first_bucket_of_cpu) >= peak.amount;
  };
  const bool is_known = std::ranges::any_of(record.peaks, [&](const kube::PeaksAtSize& entry) {
    return std::ranges::any_of(entry.peaks[resource], covers);
  });
  if (!is_known && peak.amount.value > 0) note_peak_at(record, {}, resource, peak);
}

}  // namespace

const kube::UsageBySize* UsageRecorder::find(const Name& container) const {
  const auto found = records_.find(container);
  return found == records_.end() ? nullptr : &found->second;
}

void UsageRecorder::observe(const VpaView& view) {
  for (const auto& checkpoint : view.checkpoints) {
    const auto& saved = checkpoint->history.usage_by_size;
    if (saved && saved->revision > record_of(checkpoint->container).revision)
      record_of(checkpoint->container) = *saved;
  }
}

void UsageRecorder::catch_up_with(const ContainerHistory& history, const RecommenderRules& rules) {
  auto& record = record_of(history.name());
  const auto last = history.last_sample();
  if (!last) return;
  for (const auto& peak : history.evidence().peaks) {
    if (*last - peak.at < evidence_lasts) note_missed_peak(record, Resource::memory, peak, peak.at);
  }
  note_missed_peak(record, Resource::cpu,
                   {*last, history.cpu().percentile(rules.target_percentile.cpu)},
                   *last - evidence_lasts);
}

void UsageRecorder::add(const VpaView& view, std::span<const Sample> samples, Time now) {
  for (auto& [container, read] : busiest_in(view, samples)) {
    auto& record = record_of(container);
    if (has_future_times(record, now)) record = {.revision = record.revision};
    if (read.at < record.last_read + 1s) continue;
    read.size = view.cluster_size ? *view.cluster_size : ClusterSize{};
    read.follows_restart = !is_running(record.process, container, view);
    if (note_read(record, read)) unsaved_.push_back(container);
    note_peaks(record, read.size);
  }
  if (!view.has_started_pods()) return;
  std::erase_if(records_, [&](const auto& one) {
    return !view.has_container(one.first) && !view.checkpoint_of(one.first);
  });
}

std::optional<kube::Condition> UsageRecorder::leak_condition() {
  for (const auto& [container, record] : records_) {
    if (!record.leak) continue;
    const auto rate = record.leak->per_hour;
    if (rate > times(stated_rate_, 1.15) || stated_rate_ > times(rate, 1.15)) stated_rate_ = rate;
    return condition(
        "LikelyLeak", true, "MemoryKeepsGrowing",
        fmt::format("the memory of container {} grows by {} while the size of the cluster stays "
                    "the same, so it probably has a leak. A suggested rule leaves that growth out. "
                    "Look at a heap profile, and set maxAllowed to limit the pods' size",
                    container, describe_rate(stated_rate_)));
  }
  return std::nullopt;
}

}  // namespace plumb::sizing
