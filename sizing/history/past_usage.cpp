#include "sizing/history/past_usage.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/history/evidence.hpp"

namespace plumb::sizing {
namespace {

/// Prometheus spells `app.kubernetes.io/name` as `app_kubernetes_io_name`. This gives the labels
/// back the names that the selector uses.
kube::StringMap respelled_for(const kube::Selector& selector, const kube::StringMap& labels) {
  std::vector<kube::StringMap::Entry> entries;
  for (const auto& term : selector.terms()) {
    auto key = term.key.str();
    auto value = labels.find(key);
    std::ranges::replace_if(key, std::not_fn(kube::is_alphanumeric), '_');
    if (!value) value = labels.find(key);
    if (value) entries.emplace_back(term.key, *value);
  }
  return kube::StringMap{std::move(entries)};
}

}  // namespace

void PastUsage::label(const kube::ObjectKey& pod, kube::StringMap labels, Time last_seen) {
  auto& known = pods_[pod];
  if (known.history && known.last_seen >= last_seen) return;
  known.history = &by_labels_[pod.ns][std::move(labels)];
  known.last_seen = last_seen;
}

bool PastUsage::add(const kube::ObjectKey& pod, const Name& container, Resource resource,
                    std::span<const kube::Point> points) {
  const auto known = pods_.find(pod);
  if (known == pods_.end() || points.empty()) return false;
  auto& containers = known->second.containers;
  auto past = std::ranges::find(containers, container, &PastContainer::name);
  if (past == containers.end()) past = containers.insert(past, {container});
  if (resource == Resource::cpu) {
    add_cpu(known->second, *past, points);
  } else {
    add_memory(*past, points);
  }
  return true;
}

void PastUsage::add_cpu(PastPod& pod, PastContainer& container,
                        std::span<const kube::Point> points) {
  auto& history = (*pod.history)[container.name];
  for (const auto& point : points) {
    const auto covers = [&](const auto& span) {
      return span.first <= point.at && point.at <= span.second;
    };
    if (std::ranges::any_of(container.counted, covers)) continue;
    if (from_units(Resource::cpu, point.value) > largest_machine.cpu) continue;
    history.add_cpu(from_units(Resource::cpu, point.value), point.at, rules_);
  }
  container.counted.emplace_back(points.front().at, points.back().at);
}

void PastUsage::add_memory(PastContainer& container, std::span<const kube::Point> points) const {
  if (!container.first_window_start) container.first_window_start = points.front().at;
  container.first_point = std::min(container.first_point, points.front().at);
  container.last_point = std::max(container.last_point, points.back().at);
  for (const auto& point : points) {
    if (from_units(Resource::memory, point.value) > largest_machine.memory) continue;
    const auto since = point.at - *container.first_window_start;
    const std::int64_t window =
        since / rules_.memory_window - (since % rules_.memory_window < 0s ? 1 : 0);
    auto peak = std::ranges::lower_bound(container.peaks, std::pair{window, Amount{}});
    if (peak == container.peaks.end() || peak->first != window) {
      peak = container.peaks.emplace(peak, window, Amount{});
    }
    peak->second = std::max(peak->second, from_units(Resource::memory, point.value));
  }
}

/// Spans that are merged in the order of their starts add up exactly.
void PastUsage::count_watched_time() {
  std::vector<std::tuple<Time, Time, WorkloadHistory*, Name>> spans;
  for (const auto& [key, pod] : pods_) {
    for (const auto& container : pod.containers) {
      for (const auto& [first, last] : container.counted)
        spans.emplace_back(first, last, pod.history, container.name);
    }
  }
  std::ranges::sort(spans, {}, [](const auto& span) { return std::get<0>(span); });
  for (const auto& [first, last, history, container] : spans)
    merge((*history)[container].evidence(), {last - first, first, last});
}

void PastUsage::finish() {
  count_watched_time();
  for (const auto& [key, pod] : std::exchange(pods_, {})) {
    for (const auto& container : pod.containers) {
      auto& history = (*pod.history)[container.name];
      auto& memory = history.memory();
      Sample sample{.pod = kube::pod_id(key.name.view()), .pod_started = container.first_point};
      for (const auto& [window, peak] : container.peaks) {
        sample.at = *container.first_window_start + window * rules_.memory_window;
        sample.used.memory = peak;
        memory.add(sample, rules_);
        note_peak(history.evidence().peaks,
                  std::min(sample.at + rules_.memory_window, container.last_point), peak);
      }
      // A sample without usage records the age that the pod reached.
      if (!container.peaks.empty())
        memory.add({.pod = sample.pod, .at = container.last_point}, rules_);
    }
  }
}

WorkloadHistory PastUsage::matching(const Name& ns, const kube::Selector& selector) const {
  WorkloadHistory all;
  const auto histories = by_labels_.find(ns);
  if (histories == by_labels_.end() || selector.empty()) return all;
  std::multimap<std::optional<Time>, const WorkloadHistory*> in_order;
  for (const auto& [labels, history] : histories->second) {
    if (!history.empty() && selector.matches(respelled_for(selector, labels)))
      in_order.emplace(history.begin()->first_sample(), &history);
  }
  for (const auto& [first, history] : in_order) all.merge(*history, rules_);
  return all;
}

}  // namespace plumb::sizing
