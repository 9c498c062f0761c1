#include "sizing/hpa/cpu_demand.hpp"

#include <map>
#include <set>

#include "sizing/base/amounts.hpp"
#include "sizing/base/clock_tolerance.hpp"
#include "sizing/history/container_history.hpp"
#include "sizing/history/evidence.hpp"

namespace plumb::sizing {
namespace {

/// A pod may go on compiling code and filling caches for this long after it is Ready.
constexpr Duration warm_up_takes = 2min;

/// What the Ready pods use in the containers of one name.
struct ContainerReadings {
  Amount warm_sum;
  std::int64_t warm_pods = 0;
  std::vector<Amount> warming;
  /// The pods without a sample whose load no other pod's sample shows.
  std::int64_t unsampled = 0;
  bool is_sized = false;

  /// A pod that is warming up counts for no more than the average of the others. One without a
  /// sample counts as the average.
  Amount sum() const {
    const auto most = warm_pods > 0 ? Amount{warm_sum.value / warm_pods} : largest_estimate;
    auto total = warm_sum;
    for (const auto used : warming) total = plus(total, std::min(used, most));
    const auto sampled = static_cast<double>(warm_pods + std::ssize(warming));
    return plus(total, times(total, static_cast<double>(unsampled) / sampled));
  }
};

struct DemandRead {
  std::map<Name, ContainerReadings> containers;
  Time newest_sample;
  bool has_warm_pod = false;
};

/// Nothing while under half of the pods are Ready, or under half of those have a sample.
std::optional<DemandRead> read_demand(const VpaView& view, std::span<const Sample> samples,
                                      Time now) {
  std::map<PodId, Time> ready_since;
  std::size_t live = 0;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    ++live;
    if (pod.ready_since) ready_since[id_of(pod)] = *pod.ready_since;
  });
  DemandRead read;
  std::set<PodId> sampled;
  for (const auto& sample : samples) {
    const auto pod = ready_since.find(sample.pod);
    if (pod == ready_since.end() || !sample.used.cpu) continue;
    sampled.insert(sample.pod);
    read.newest_sample = std::max(read.newest_sample, sample.at);
    auto& readings = read.containers[sample.container];
    readings.is_sized = sample.is_sized;
    if (now - pod->second < warm_up_takes) {
      readings.warming.push_back(*sample.used.cpu);
      continue;
    }
    readings.warm_sum = plus(readings.warm_sum, *sample.used.cpu);
    ++readings.warm_pods;
    read.has_warm_pod = true;
  }
  if (sampled.empty() || 2 * ready_since.size() < live || 2 * sampled.size() < ready_since.size())
    return std::nullopt;
  // The samples of older pods may still have the load of one that has just become Ready.
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto ready = ready_since.find(id_of(pod));
    if (ready == ready_since.end() || sampled.contains(ready->first) ||
        (read.has_warm_pod && now - ready->second < warm_up_takes)) {
      return;
    }
    for (auto& [name, readings] : read.containers) readings.unsampled += pod.find(name) ? 1 : 0;
  });
  return read;
}

bool is_usable(const kube::Evidence& evidence, Time now) {
  return !has_lapsed(evidence, now) && !is_in_future(evidence.last, now);
}

}  // namespace

void CpuDemand::Total::add(Amount demand, const HistoryRules& rules, Time now, std::int64_t reads) {
  histogram.add(demand, static_cast<double>(reads), now, rules.half_life.cpu);
  // A checkpoint stores whole seconds.
  note_sample(evidence, std::chrono::floor<std::chrono::seconds>(now), rules.longest_sample_gap);
  // Just after a scale-out, the old pods' samples still have the load that the new pods now show.
  if (const auto previous = std::exchange(previous_read, demand))
    note_peak(evidence.peaks, now, std::min(*previous, demand));
  if (evidence.watched < 24h) return;
  note_peak(highest_p90s, now, percentile(0.9, now));
  note_peak(highest_p10s, now, percentile(0.1, now));
}

/// Two histories with the same start cannot be added up. So this keeps the longer one, and the
/// peaks of both.
void CpuDemand::Total::load(const kube::SavedDemand& saved) {
  if (evidence.last == Time{} || saved.evidence.watched > evidence.watched) {
    histogram = {Resource::cpu, saved.histogram};
    evidence.watched = saved.evidence.watched;
    evidence.first = saved.evidence.first;
    evidence.last = std::max(evidence.last, saved.evidence.last);
  }
  for (const auto& [at, peak] : saved.evidence.peaks) note_peak(evidence.peaks, at, peak);
  for (const auto& [at, high] : saved.highest_p90s) note_peak(highest_p90s, at, high);
  for (const auto& [at, high] : saved.highest_p10s) note_peak(highest_p10s, at, high);
}

kube::SavedDemand CpuDemand::Total::save() const {
  return {container, histogram.save(), evidence, highest_p90s, highest_p10s};
}

void CpuDemand::Total::forget_amounts() {
  histogram = Histogram{Resource::cpu};
  evidence.peaks.clear();
  previous_read.reset();
}

Amount CpuDemand::Total::percentile(double fraction, Time now) const {
  const auto peak = highest_peak(evidence.peaks, now);
  const auto bucket_end = histogram.percentile(fraction);
  // The last bucket starts at about 1,000 cores, and has no end.
  const bool is_in_last = bucket_end >= bucket_start(Resource::cpu, kube::histogram_buckets - 1);
  return is_in_last ? peak : std::min(bucket_end, peak);
}

CpuDemand::Total& CpuDemand::total_of(const Name& container) {
  const auto found = std::ranges::find(totals_, container, &Total::container);
  return found != totals_.end() ? *found : totals_.emplace_back(Total{container});
}

bool CpuDemand::is_needed_for(const VpaView& view) {
  return std::ranges::any_of(view.hpas, [](const ScalingHpa& one) {
    return std::ranges::any_of(one.hpa->spec.metrics, &kube::HpaMetric::is_cpu_utilization);
  });
}

kube::SavedDemand CpuDemand::from_past(const Name& container, std::span<const kube::Point> reads,
                                       Duration step, HistoryRules rules) {
  rules.longest_sample_gap = std::max(rules.longest_sample_gap, step * 3 / 2);
  Total total{container};
  for (const auto& [at, cores] : reads)
    total.add(truncated(cores * 1000 + 0.5), rules, at, samples_in(step));
  return total.save();
}

void CpuDemand::inherit(std::span<const kube::SavedDemand> earlier) {
  for (const auto& saved : earlier) {
    total_of(saved.container).load(saved);
    has_only_warm_up_ = false;
  }
}

void CpuDemand::observe(const VpaView& view, Time now) {
  std::erase_if(totals_, [&](const Total& total) { return !is_usable(total.evidence, now); });
  for (const auto& checkpoint : view.checkpoints) {
    for (const auto& saved : checkpoint->history.demand) {
      const bool is_ours = first_read_ != Time{} && saved.evidence.last >= first_read_;
      if (!is_ours && is_usable(saved.evidence, now)) total_of(saved.container).load(saved);
    }
  }
}

void CpuDemand::add(const VpaView& view, std::span<const Sample> samples, const HistoryRules& rules,
                    Time now) {
  const auto read = read_demand(view, samples, now);
  if (!read || std::exchange(newest_sample_, read->newest_sample) == read->newest_sample) return;
  if (first_read_ == Time{}) {
    first_read_ = std::chrono::floor<std::chrono::seconds>(now);
    has_only_warm_up_ = totals_.empty();
  }
  if (read->has_warm_pod && std::exchange(has_only_warm_up_, false))
    std::ranges::for_each(totals_, &Total::forget_amounts);
  // After a rollout all pods are warming up. That counts only if there is little else to go by.
  if (!read->has_warm_pod && total_of({}).evidence.watched >= 5 * warm_up_takes) return;
  Amount in_pods;
  for (const auto& [container, readings] : read->containers) {
    in_pods = plus(in_pods, readings.sum());
    if (readings.is_sized) total_of(container).add(readings.sum(), rules, now);
  }
  total_of({}).add(in_pods, rules, now);
}

std::optional<CpuDemand::Figures> CpuDemand::figures_of(const Name& container, Time now) const {
  const auto total = std::ranges::find(totals_, container, &Total::container);
  if (total == totals_.end() || total->evidence.peaks.empty()) return std::nullopt;
  return Figures{std::max(total->percentile(0.9, now), highest_peak(total->highest_p90s, now)),
                 highest_peak(total->highest_p10s, now), highest_peak(total->evidence.peaks, now),
                 total->evidence};
}

std::vector<kube::SavedDemand> CpuDemand::save(const Name& container) const {
  std::vector<kube::SavedDemand> saved;
  for (const auto& total : totals_) {
    if (total.container.empty() || total.container == container) saved.push_back(total.save());
  }
  return saved;
}

}  // namespace plumb::sizing
