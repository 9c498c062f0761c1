#include "sizing/past/past_workload.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/recent_use.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/hpa/cpu_demand.hpp"

namespace plumb::sizing {
namespace {

/// Rounds to the nearest, since a rate of 0.1 cores may come as 0.09999.
Amount amount_at(Resource resource, const kube::Point& point) {
  return from_units(resource, point.value + (resource == Resource::cpu ? 1e-6 : 0));
}

void add_to_total(std::vector<kube::Point>& totals, const kube::Point& point) {
  auto total = std::ranges::lower_bound(totals, point.at, {}, &kube::Point::at);
  if (total == totals.end() || total->at != point.at) total = totals.insert(total, {point.at});
  total->value += point.value;
}

void keep_last_hour(std::vector<kube::Point>& kept, std::span<const kube::Point> points) {
  const auto since = std::max(points.back().at, kept.empty() ? Time{} : kept.back().at) - 1h;
  kept.insert(kept.end(), std::ranges::upper_bound(points, since, {}, &kube::Point::at),
              points.end());
  std::erase_if(kept, [&](const kube::Point& point) { return point.at <= since; });
  std::ranges::sort(kept, {}, &kube::Point::at);
}

}  // namespace

PastWorkloadBuilder::PastWorkloadBuilder(VpaViewPtr view, const RecommenderRules& rules,
                                         kube::Sampling sampling, TimeSpan wanted)
    : view_(std::move(view)),
      rules_(&rules),
      sampling_(sampling),
      wanted_(wanted),
      is_present_(*view_),
      // The mean of an hour would hide the peak from which the size for an HPA follows.
      needs_demand_(sampling == kube::Sampling::as_live && CpuDemand::is_needed_for(*view_)) {}

/// Without a pod to ask, every container counts.
PastWorkloadBuilder::Use PastWorkloadBuilder::use_of(const Name& name) const {
  for (const auto& group : view_->groups) {
    for (const auto& pod : group.pods) {
      const auto* const container = pod->find(name);
      if (!container) continue;
      if (view_->vpa->spec.sizes(*container)) return Use::sized;
      return container->role == kube::ContainerRole::sidecar ? Use::demand_only : Use::none;
    }
  }
  return view_->pod_count() == 0 ? Use::sized : Use::none;
}

HistoryRules PastWorkloadBuilder::rules_for(const Name& container) const {
  return rules_->history_for(view_->vpa->spec, container);
}

bool PastWorkloadBuilder::add(const kube::UsageSeries& series) {
  const auto use = use_of(series.container);
  if (use == Use::none) return false;
  const auto first_after = [&](Time time) {
    return std::ranges::upper_bound(series.points, time, {}, &kube::Point::at);
  };
  const std::span points{first_after(wanted_.after), first_after(wanted_.until)};
  if (points.empty()) return true;

  const auto pod = kube::pod_id(series.pod.name.view());
  auto& container = containers_[{pod, series.container}];
  if (series.resource == Resource::cpu) {
    cpu_step_ = series.step;
    add_cpu(series.container, container, points);
  } else if (use == Use::sized) {
    add_memory(series.container, container, points);
  }
  if (is_present_(pod)) keep_last_hour(container.last_hour[series.resource], points);
  return true;
}

void PastWorkloadBuilder::add_cpu(const Name& name, PastContainer& container,
                                  std::span<const kube::Point> points) {
  const auto rules = rules_for(name);
  const auto samples = sampling_ == kube::Sampling::as_live ? samples_in(cpu_step_) : 1;
  auto* const history = use_of(name) == Use::sized ? &past_.history[name] : nullptr;
  auto* const demand = needs_demand_ ? &demand_[name] : nullptr;
  const auto longest_gap = cpu_step_ * 3 / 2;
  auto& counted = container.counted;
  for (const auto& point : points) {
    const auto used = amount_at(Resource::cpu, point);
    auto span = std::ranges::lower_bound(counted, point.at - longest_gap, {}, &Span::second);
    if (span == counted.end() || span->first > point.at + longest_gap) {
      counted.emplace(span, point.at, point.at);
    } else if (span->first <= point.at && point.at <= span->second) {
      continue;
    } else if (const auto next = span + 1;
               next == counted.end() || next->first > point.at + longest_gap) {
      *span = {std::min(span->first, point.at), std::max(span->second, point.at)};
    } else {
      span->second = next->second;
      counted.erase(next);
    }
    if (used > largest_machine.cpu) continue;
    if (history) history->add_cpu(used, point.at, rules, samples);
    if (demand) add_to_total(*demand, point);
    if (point.at > container.last_cpu.at) container.last_cpu = point;
  }
}

void PastWorkloadBuilder::add_memory(const Name& name, PastContainer& container,
                                     std::span<const kube::Point> points) const {
  const auto length = rules_for(name).memory_window;
  if (!container.first_window_start) container.first_window_start = points.front().at;
  auto& [first, last] = container.memory_span;
  first = std::min(first, points.front().at);
  last = std::max(last, points.back().at);
  for (const auto& point : points) {
    const auto used = amount_at(Resource::memory, point);
    if (used > largest_machine.memory) continue;
    const auto since = point.at - *container.first_window_start;
    const std::int64_t window = since / length - (since % length < 0s ? 1 : 0);
    auto peak = std::ranges::lower_bound(container.peaks, std::pair{window, Amount{}});
    if (peak == container.peaks.end() || peak->first != window)
      peak = container.peaks.emplace(peak, window, Amount{});
    peak->second = std::max(peak->second, used);
  }
}

std::vector<kube::SavedDemand> PastWorkloadBuilder::fold_demand() {
  // The last point of a pod that is gone is from after its end, when its replacement has the load.
  for (const auto& [key, container] : containers_) {
    const auto& [at, cores] = container.last_cpu;
    auto& totals = demand_[key.second];
    if (at != Time{} && at < totals.back().at) add_to_total(totals, {at, -cores});
  }
  std::vector<kube::Point> of_whole_pods;
  std::vector<kube::SavedDemand> saved;
  for (const auto& [name, totals] : demand_) {
    for (const auto& point : totals) add_to_total(of_whole_pods, point);
    if (use_of(name) == Use::sized && !totals.empty())
      saved.push_back(CpuDemand::from_past(name, totals, cpu_step_, rules_->history));
  }
  if (!of_whole_pods.empty())
    saved.push_back(CpuDemand::from_past({}, of_whole_pods, cpu_step_, rules_->history));
  return saved;
}

/// Spans that are merged in the order of their starts add up exactly.
void PastWorkloadBuilder::fold_watched_time() {
  std::vector<std::pair<Span, Name>> spans;
  std::map<PodId, Duration> run_times;
  for (const auto& [key, container] : containers_) {
    Duration ran{};
    for (const auto& span : container.counted) {
      ran += span.second - span.first;
      // CPU alone is no evidence for lowering memory. A point of memory stands for up to an hour.
      const auto slack = std::max<Duration>(cpu_step_, 1h);
      if (container.peaks.empty() || !past_.history.find(key.second)) continue;
      const Span both{std::max(span.first, container.memory_span.first - slack),
                      std::min(span.second, container.memory_span.second + slack)};
      if (both.first <= both.second) spans.emplace_back(both, key.second);
    }
    run_times[key.first] = std::max(run_times[key.first], ran);
  }
  std::ranges::sort(spans);
  for (const auto& [span, name] : spans) {
    auto& evidence = past_.history[name].evidence();
    // One pod's last step and the first step of its replacement leave no gap.
    const auto from =
        span.first - evidence.last <= cpu_step_ ? std::min(evidence.last, span.first) : span.first;
    merge(evidence, {span.second - from, from, span.second});
  }
  past_.pods = std::ssize(run_times);
  for (const auto& [pod, ran] : run_times) past_.pod_time += ran;
  if (past_.pods > 1 && !spans.empty()) {
    const auto from_first_to_last_start = spans.back().first.first - spans.front().first.first;
    past_.period_of_runs = from_first_to_last_start / (past_.pods - 1) * past_.pods;
  }
}

void PastWorkloadBuilder::fold_memory(PodId pod, const Name& name, const PastContainer& container) {
  if (container.peaks.empty()) return;
  const auto rules = rules_for(name);
  const auto [first, last] = container.memory_span;
  auto& history = past_.history[name];
  Sample sample{.pod = pod, .pod_started = first};
  for (const auto& [window, peak] : container.peaks) {
    sample.at = *container.first_window_start + window * rules.memory_window;
    sample.used.memory = peak;
    history.memory().add(sample, rules);
    note_peak(history.evidence().peaks, std::min(sample.at + rules.memory_window, last), peak);
  }
  // A sample without usage records the age that the pod reached.
  history.memory().add({.pod = pod, .at = last}, rules);
}

void PastWorkloadBuilder::fold_last_hour() {
  const auto since = past_.history.last_sample().value_or(Time{}) - own_use_counts_for;
  for (const auto& [key, container] : containers_) {
    for (const auto resource : all_resources) {
      for (const auto& point : container.last_hour[resource]) {
        if (point.at <= since) continue;
        past_.last_hour.emplace_back(Sample{key.first, key.second, point.at}).used[resource] =
            amount_at(resource, point);
      }
    }
  }
  std::ranges::sort(past_.last_hour, {}, &Sample::at);
}

PastWorkload PastWorkloadBuilder::finish() && {
  if (needs_demand_) past_.demand = fold_demand();
  fold_watched_time();
  for (const auto& [key, container] : containers_) fold_memory(key.first, key.second, container);
  fold_last_hour();
  return std::move(past_);
}

}  // namespace plumb::sizing
