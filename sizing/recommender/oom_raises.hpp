#pragma once

#include <vector>

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// Limits how fast OOM kills raise a container's memory while nothing shows that the raises help.
/// Without it, a container that is killed at any size would be given a whole node in a minute.
class OomRaises {
 public:
  static constexpr std::int64_t most_in_a_row = 5;
  /// From then on, the time between two raises.
  static constexpr Duration pause = 1h;

  /// Takes over from an earlier leader: from its checkpoints, or else from its condition.
  void resume(const VpaView& view);

  /// Starts counting again after an edit of the VPA or the pod template, or a successful run.
  void observe(const VpaView& view, Time now);

  /// Starts counting again, unless the sample is from another pod while the killed one is there.
  void note_sample(const Sample& sample, const VpaView& view);

  /// Whether a kill may count as this peak. One that is no higher than the last is no raise.
  bool admit(const Name& container, Amount peak, const VpaView& view, Time now);

  /// `OomRaisesLimited`, while some container has had all its quick raises.
  std::optional<kube::Condition> condition() const;

  Boxed<kube::OomStreak> save(const Name& container) const;

 private:
  /// By container.
  std::vector<std::pair<Name, kube::OomStreak>> streaks_;
};

}  // namespace plumb::sizing
