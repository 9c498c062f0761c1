#pragma once

#include <vector>

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// Limits how fast OOM kills raise a container's memory while there is no sign that it helps.
/// Without it, a container that is killed at any size would be given a whole node in a minute.
class OomRaises {
 public:
  static constexpr std::int64_t most_in_a_row = 5;
  /// From then on, the time between two raises.
  static constexpr Duration pause = 1h;

  /// Restores an earlier leader's counts from the checkpoints, or else from the VPA's condition.
  void resume(const VpaView& view);

  /// Starts counting again after an edit of the VPA or the pod template, or a successful run.
  void observe(const VpaView& view, Time now);

  /// Starts counting again, unless the sample is from another pod while the killed one is there.
  void note_sample(const Sample& sample, const VpaView& view);

  /// Whether a kill may count as this peak. A peak no higher than the last is always allowed.
  bool admit(const Name& container, Amount peak, const VpaView& view, Time now);

  /// `OomRaisesLimited`, while a container has had `most_in_a_row` raises.
  std::optional<kube::Condition> condition() const;

  Boxed<kube::OomStreak> save(const Name& container) const;

 private:
  /// By container.
  std::vector<std::pair<Name, kube::OomStreak>> streaks_;
};

}  // namespace plumb::sizing
