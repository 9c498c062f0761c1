#pragma once

#include "sizing/inventory/vpa_view.hpp"

// What each pod has used in the last hour.
namespace plumb::sizing {

inline constexpr Duration own_use_counts_for = 1h;

/// What a pod and its replacement have in common: the node for a DaemonSet, and otherwise the name.
PodId slot_of(const kube::Pod& pod);

/// Whether the pod's replacement has the same slot.
bool keeps_slot(const kube::Pod& pod);

/// The entry of one container, in a list that is ordered by slot. Null if there is none.
auto* find_in_slot(auto& entries, PodId slot, const Name& container) {
  auto at = std::ranges::lower_bound(entries, slot, {}, [](const auto& one) { return one.slot; });
  while (at != entries.end() && at->slot == slot && at->container != container) ++at;
  return at != entries.end() && at->slot == slot ? &*at : nullptr;
}

/// The limit that leaves 15% of itself free beside that usage.
Amount limit_with_room(Amount used);

struct PodUse {
  PodId slot{};
  Name container;
  /// The 90th percentile of CPU, and the peak of memory.
  PerResource<std::optional<Amount>> used;
  /// Whether the readings began an hour ago or earlier.
  bool covers_whole_hour = false;

  /// The least that the container may be lowered to. Zero for a resource without a reading.
  kube::Allocations floor() const;
};

/// What the recommender tells the updater after each read of usage.
struct RecentUse {
  /// Ordered by slot.
  std::vector<PodUse> pods;
  /// The highest memory of each container name, which its checkpoint may not have yet.
  std::vector<std::pair<Name, Amount>> peaks;
  /// As in `SizeRecord`. An increase does not wait for a checkpoint.
  std::vector<kube::PodFloor> rescued_pods;

  /// False before the first read that had any container of the VPA.
  bool is_read() const { return !peaks.empty(); }
  Amount peak_of(const Name& container) const;
};

using RecentUsePtr = std::shared_ptr<const RecentUse>;

/// The last hour's readings of one VPA's pods.
class UseWindows {
 public:
  /// How a sample compares with those before it.
  struct Trend {
    std::optional<Amount> previous_memory;
    /// How many readings in a row, this one included, had the CPU at its limit.
    int pinned_readings = 0;
  };

  Trend add(const kube::Pod& pod, const kube::Container& container, const Sample& sample);

  /// Also forgets what is older than an hour, and pods that are gone for good.
  std::vector<PodUse> summarize(const VpaView& view, Time now);

 private:
  using Minute = std::chrono::sys_time<std::chrono::duration<std::int32_t, std::ratio<60>>>;

  struct Window {
    PodId slot{};
    Name container;
    std::optional<Amount> last_memory;
    Minute first;
    Minute last;
    /// The highest reading of each minute, as from `pack_cpu`. Zero if there was none.
    std::array<std::uint16_t, 60> cpu{};
    /// The peak of each ten minutes, in KiB plus one. Zero if there was no reading.
    std::array<std::uint32_t, 7> memory{};
    std::uint8_t pinned_readings = 0;
    bool keeps_slot = false;

    void advance_to(Minute minute);
    PodUse summary() const;
  };

  /// Ordered by slot.
  std::vector<Window> windows_;
};

}  // namespace plumb::sizing
