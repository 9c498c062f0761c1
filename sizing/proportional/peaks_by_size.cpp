#include "sizing/proportional/peaks_by_size.hpp"

#include <numbers>

#include "sizing/base/amounts.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/proportional/settled_use.hpp"
#include "sizing/proportional/size_comparison.hpp"

namespace plumb::sizing {
namespace {

using kube::PeaksAtSize;

/// Longer than any estimator remembers a surge.
constexpr Duration size_is_remembered_for = 24h * 35;
constexpr std::size_t most_peak_sizes = 32;

/// For this long after the cluster has shrunk, usage is put down to its earlier size.
constexpr PerResource<Duration> usage_falls_within{5min, memory_is_released_within};

ClusterSize peak_classes_of(const ClusterSize& size) {
  return classes_of(size, std::numbers::sqrt2);
}

bool is_much_larger(const PeaksAtSize& entry, const ClusterSize& size) {
  const auto [larger, smaller] = std::pair{peak_classes_of(entry.size), peak_classes_of(size)};
  return std::ranges::any_of(all_units, [&](Unit unit) {
    return larger[unit] && smaller[unit] && *larger[unit] >= *smaller[unit] + 2;
  });
}

/// Memory that is only left over falls, or stays.
bool has_memory_risen(const kube::UsageBySize& record) {
  const auto& trends = record.steady.trends;
  return !trends.empty() && std::ranges::any_of(trends.front(), [&](const auto& earlier) {
    return record.last_reads.back().memory > times(earlier.memory, 1.25);
  });
}

void merge_closest(std::vector<PeaksAtSize>& entries) {
  const auto [first, second] = closest_pair(entries);
  auto& kept = entries[first];
  const auto& other = entries[second];
  kept.size = lowest_counts(kept.size, other.size);
  kept.seen = std::max(kept.seen, other.seen);
  if (other.after_kill.amount > kept.after_kill.amount) kept.after_kill = other.after_kill;
  for (const auto resource : all_resources) {
    for (const auto& [at, peak] : other.peaks[resource]) note_peak(kept.peaks[resource], at, peak);
  }
  entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(second));
}

PeaksAtSize& entry_at(kube::UsageBySize& record, const ClusterSize& size, Time now) {
  auto& entries = record.peaks;
  ++record.revision;
  std::erase_if(entries, [&](const auto& one) { return now - one.seen > size_is_remembered_for; });
  auto found = std::ranges::find(entries, peak_classes_of(size),
                                 [](const PeaksAtSize& one) { return peak_classes_of(one.size); });
  if (found == entries.end()) {
    if (entries.size() >= most_peak_sizes) merge_closest(entries);
    found = entries.insert(entries.end(), {size});
  }
  found->size = lowest_counts(found->size, size);
  found->seen = std::max<Time>(found->seen, std::chrono::floor<std::chrono::seconds>(now));
  return *found;
}

}  // namespace

void note_peaks(kube::UsageBySize& record, const ClusterSize& size) {
  for (const auto resource : all_resources) {
    const auto used = record.last_reads.back()[resource];
    if (used.value <= 0) continue;
    const auto larger = resource == Resource::memory && has_memory_risen(record)
                            ? std::nullopt
                            : larger_size_within(usage_falls_within[resource], record, size);
    note_peak_at(record, larger.value_or(size), resource, {record.last_read, used});
  }
}

void note_peak_at(kube::UsageBySize& record, const ClusterSize& size, Resource resource,
                  kube::DailyPeak peak) {
  note_peak(entry_at(record, size, peak.at).peaks[resource], peak.at, peak.amount);
}

void note_kill(kube::UsageBySize& record, const ClusterSize& size, kube::DailyPeak wanted) {
  auto& known = entry_at(record, size, wanted.at).after_kill;
  if (wanted.amount >= known.amount || wanted.at - known.at > size_is_remembered_for)
    known = wanted;
}

void follow_rule_edit(kube::UsageBySize& record, std::uint32_t fingerprint) {
  if (std::exchange(record.rule, fingerprint) == fingerprint) return;
  ++record.revision;
  for (auto& entry : record.peaks) entry.after_kill = {};
}

std::optional<Amount> most_used_at(const kube::UsageBySize& record, Resource resource,
                                   const ClusterSize& size, Time now) {
  bool was_much_larger = false;
  Amount most;
  // Memory that is left over counts for as long as it is in use.
  for (const auto& used : record.last_reads) most = std::max(most, used[resource]);
  for (const auto& entry : record.peaks) {
    if (is_much_larger(entry, size)) {
      was_much_larger = true;
    } else {
      most = std::max(most, highest_peak(entry.peaks[resource], now));
    }
  }
  return was_much_larger ? std::optional{most} : std::nullopt;
}

kube::DailyPeak highest_kill_at(const kube::UsageBySize& record, const ClusterSize& size,
                                Time now) {
  kube::DailyPeak highest;
  for (const auto& entry : record.peaks) {
    const auto& kill = entry.after_kill;
    if (kill.amount > highest.amount && now - kill.at <= size_is_remembered_for &&
        !is_much_larger(entry, size)) {
      highest = kill;
    }
  }
  return highest;
}

}  // namespace plumb::sizing
