#pragma once

#include <span>

#include "kube/api/prometheus.hpp"
#include "sizing/history/histogram.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// The CPU that all of a workload's pods use together. Unlike the usage of one pod, it does not
/// depend on the number of replicas.
///
/// It is kept for each sized container, and under the empty name for whole pods.
class CpuDemand {
 public:
  struct Figures {
    /// The 90th percentile. After the first day it is the highest that this has been in 8 days,
    /// so that nights and weekends resize nothing.
    Amount p90;
    /// The 10th percentile, held in the same way. Zero in the first day, which may not have shown
    /// the quiet hours yet.
    Amount p10;
    /// The highest in 8 days that two reads in a row have reached.
    Amount peak;
    kube::Evidence evidence;
  };

  /// Whether an HPA scales the VPA's pods on CPU utilization.
  static bool is_needed_for(const VpaView& view);

  /// What would have been saved after these reads. They are in cores, and `step` apart.
  static kube::SavedDemand from_past(const Name& container, std::span<const kube::Point> reads,
                                     Duration step, HistoryRules rules);

  /// Continues from that demand, if it has been watched for longer.
  void inherit(std::span<const kube::SavedDemand> earlier);

  /// Continues from the view's checkpoints, if they have more, and forgets what is too old.
  void observe(const VpaView& view, Time now);

  /// Takes all samples of one read.
  void add(const VpaView& view, std::span<const Sample> samples, const HistoryRules& rules,
           Time now);

  /// Nothing before the second read.
  std::optional<Figures> figures_of(const Name& container, Time now) const;

  /// That of the container, and that of whole pods.
  std::vector<kube::SavedDemand> save(const Name& container) const;

  bool empty() const { return totals_.empty(); }

 private:
  struct Total {
    Name container;
    Histogram histogram{Resource::cpu};
    kube::Evidence evidence;
    kube::DailyPeaks highest_p90s;
    kube::DailyPeaks highest_p10s;
    std::optional<Amount> previous_read;

    void add(Amount demand, const HistoryRules& rules, Time now, std::int64_t reads = 1);
    kube::SavedDemand save() const;
    void load(const kube::SavedDemand& saved);
    void forget_amounts();
    Amount percentile(double fraction, Time now) const;
  };

  Total& total_of(const Name& container);

  std::vector<Total> totals_;
  Time first_read_;
  Time newest_sample_;
  /// A new workload's first minutes count only until one of its pods has warmed up.
  bool has_only_warm_up_ = false;
};

}  // namespace plumb::sizing
