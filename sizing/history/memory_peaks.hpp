#pragma once

#include <functional>
#include <vector>

#include "sizing/base/samples.hpp"
#include "sizing/history/histogram.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// The memory history of one container name: one peak for each pod and window.
///
/// A peak enters the histogram when its window closes, so the histogram is exactly what upstream
/// stores, and the open windows can be saved beside it and resumed without counting anything twice.
class MemoryPeaks {
 public:
  /// This limit keeps the saved windows under 16 KiB, however many pods there are.
  static constexpr std::size_t most_named_windows = 96;

  MemoryPeaks() = default;
  explicit MemoryPeaks(const kube::SavedHistory& saved);

  /// Ignores the sample and returns false unless it is later than this pod's last.
  bool add(const Sample& sample, const HistoryRules& rules);

  /// The peak that the OOM kill counts as. Nothing if it has been counted already.
  std::optional<Amount> bump_for(const Oom& oom, const HistoryRules& rules);

  /// Counts a new OOM kill as this peak.
  void add(const Oom& oom, Amount peak, const HistoryRules& rules);

  /// Closes and forgets the windows of pods that are gone. Returns whether there were any.
  bool retain(const std::function<bool(const kube::PeakWindow&)>& is_present,
              const HistoryRules& rules);

  /// Adds history that shares no sample with this one.
  void merge(const MemoryPeaks& other, const HistoryRules& rules);

  /// Raises open windows to the peaks seen by `other`, whose samples overlap with ours.
  void raise_to(const MemoryPeaks& other, const std::function<bool(PodId)>& is_present,
                const HistoryRules& rules);

  /// Every peak, open windows included. Those of young pods are left out if they would lower the
  /// target.
  Histogram histogram(const HistoryRules& rules) const { return combine(rules).peaks; }
  bool leaves_out_young_pods(const HistoryRules& rules) const { return combine(rules).is_partial; }

  const Histogram& closed() const { return closed_; }
  const std::vector<kube::PeakWindow>& windows() const { return windows_; }
  kube::OpenWindows open_windows() const;

 private:
  struct Combined {
    Histogram peaks;
    bool is_partial = false;
  };

  Combined combine(const HistoryRules& rules) const;
  kube::PeakWindow& window_of(PodId pod);
  void resume_from_pool(kube::PeakWindow& window, Amount seen);
  void record(kube::PeakWindow& window, Time at, Amount amount, Amount kube::PeakWindow::* peak,
              const HistoryRules& rules);
  void close(kube::PeakWindow& window, const HistoryRules& rules, double weight = 1);
  void close_pool(const HistoryRules& rules);
  void raise(const kube::PeakWindow& theirs, const HistoryRules& rules);

  Histogram closed_{Resource::memory};
  /// Ordered by pod.
  std::vector<kube::PeakWindow> windows_;
  /// Restored windows that no pod has claimed yet, by rising peak.
  std::vector<kube::PooledWindows> pool_;
  Time ooms_counted_until_;
};

}  // namespace plumb::sizing
