#pragma once

#include <atomic>

#include "actors/telemetry/metrics.hpp"
#include "sizing/recommender/vpa_history.hpp"

namespace plumb::actors {

/// What one VPA adds to the recommender's gauges.
struct GaugeShare {
  kube::UpdateMode mode = kube::UpdateMode::recreate;
  bool has_recommendation = false;
  bool matches_pods = false;
  bool is_unsupported = false;
  std::uint32_t histories = 0;

  bool operator==(const GaugeShare&) const = default;
};

GaugeShare gauge_share_of(const sizing::VpaHistory& history,
                          const kube::Recommendation& recommendation);

/// Upstream's recommender metrics, cheap enough to keep for every sample. Safe between threads.
class RecommenderMetrics {
 public:
  explicit RecommenderMetrics(Metrics& metrics);

  void note_step(std::string_view step, Duration took);
  void note_sample(const kube::Vpa& vpa, const sizing::Sample& sample);
  void note_oom(const kube::Vpa& vpa, const sizing::OomBump& bump);
  void set_last_oom(const kube::ObjectKey& vpa, Time at);
  void forget_last_oom(const kube::ObjectKey& vpa);
  void note_changes(const sizing::VpaView& view, const kube::Recommendation& after);
  void note_lookups(const sizing::VpaView& view);

  /// Replaces a VPA's share of the gauges.
  void move(std::optional<GaugeShare>& counted, const std::optional<GaugeShare>& fresh);

 private:
  /// A series that is made when first used, so that unused label sets are not exported.
  template <class Series>
  class Lazy {
   public:
    template <class Make>
    Series& get(const Make& make) {
      if (!series_.load(std::memory_order_acquire)) series_ = &make();
      return *series_.load(std::memory_order_acquire);
    }

   private:
    std::atomic<Series*> series_ = nullptr;
  };

  /// The series for one update mode and one kind of sample.
  struct Quality {
    Lazy<prometheus::Histogram> relative, spare, lacking, lacking_without_target, targets;
    Lazy<prometheus::Counter> without_target;
  };

  struct PerMode {
    PerResource<Quality> usage;
    Quality oom;
    /// By size class.
    PerResource<std::array<Lazy<prometheus::Histogram>, 21>> changes;
  };

  PerMode& series_of(const kube::Vpa& vpa);
  void note_usage(const kube::Vpa& vpa, Resource resource, bool is_oom, Amount used, Amount target);
  void count(const GaugeShare& share, int change);

  Metrics& metrics_;
  /// The last is for an unset mode.
  std::array<PerMode, kube::all_update_modes.size() + 1> modes_;
  prometheus::Counter& samples_;
  prometheus::Counter& lookups_in_status_;
  prometheus::Counter& lookups_in_spec_;
};

}  // namespace plumb::actors
