#pragma once

#include <map>

#include "sizing/history/container_history.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// Keeps the `UsageBySize` of each container of a VPA that has a rule, or that learns one.
class UsageRecorder {
 public:
  /// Continues from the view's checkpoints, if they have more.
  void observe(const VpaView& view);

  /// Call it before `add`, and for history that is inherited. What the record has missed of the
  /// history then counts at every size.
  void catch_up_with(const ContainerHistory& history, const RecommenderRules& rules);

  /// Takes all samples of one read, with repeats.
  void add(const VpaView& view, std::span<const Sample> samples, Time now);

  /// The containers whose record has changed enough to be saved early.
  std::vector<Name> take_unsaved() { return std::exchange(unsaved_, {}); }

  /// `LikelyLeak`, while a container has one.
  std::optional<kube::Condition> leak_condition();

  /// An empty one if the container has none yet.
  kube::UsageBySize& record_of(const Name& container) { return records_[container]; }
  /// Null if there is none.
  const kube::UsageBySize* find(const Name& container) const;

 private:
  std::map<Name, kube::UsageBySize> records_;
  std::vector<Name> unsaved_;
  /// The rate in the condition, which does not follow every read.
  Amount stated_rate_;
};

}  // namespace plumb::sizing
