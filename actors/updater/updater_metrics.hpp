#pragma once

#include <vector>

#include "actors/telemetry/metrics.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::actors {

/// Makes the series that upstream exports even when they are zero.
void declare_updater_gauges(Metrics& metrics);

/// One VPA's share of the updater's metrics, which the destructor subtracts again.
class VpaUpdateMetrics {
 public:
  explicit VpaUpdateMetrics(Metrics& metrics) : metrics_(metrics) {}
  VpaUpdateMetrics(const VpaUpdateMetrics&) = delete;
  VpaUpdateMetrics& operator=(const VpaUpdateMetrics&) = delete;
  ~VpaUpdateMetrics();

  void note_plan(const kube::Vpa& vpa, const sizing::Plan& plan);
  void note_outcome(const kube::ObjectKey& vpa, const sizing::Action& action,
                    const sizing::Outcome& outcome);
  void note_interval();
  /// Whether `note_interval` would change nothing.
  bool is_idle() const;

 private:
  struct Tally {
    kube::UpdateMode mode = kube::UpdateMode::recreate;
    bool has_evicted = false;
    bool has_resized = false;
    std::uint32_t controlled = 0;
    std::uint32_t due = 0;
    std::uint32_t held = 0;
    std::string_view hold_reason;
    /// By method.
    std::array<bool, 2> is_failing{};

    bool operator==(const Tally&) const = default;
  };

  std::array<bool, 2> failing_methods() const;
  void replace(const Tally& fresh);
  void count(const Tally& tally, double sign);
  Metrics::Labels labels_of(const kube::ObjectKey& vpa) const;
  void add_to_own(const metric::Counter* counter, Metrics::Labels labels, std::uint32_t amount = 1);

  Metrics& metrics_;
  Tally tally_;
  kube::ObjectKey vpa_;
  std::uint32_t infeasible_ = 0;
  /// Whether each method has been used since the interval began.
  std::array<bool, 2> is_active_{};
  /// For each method: whether its last request failed, and whether that failure may last.
  enum class LastWrite : std::uint8_t { fine, failed_once, failing };
  std::array<LastWrite, 2> last_writes_{};
  /// A failure stops counting once no pod has waited for a write for some intervals.
  bool awaits_write_ = false;
  int idle_intervals_ = 0;
  std::vector<std::pair<const metric::Counter*, Metrics::Labels>> own_series_;
};

}  // namespace plumb::actors
