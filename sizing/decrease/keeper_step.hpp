#pragma once

#include "sizing/base/save_urgency.hpp"
#include "sizing/decrease/recent_use.hpp"

namespace plumb::sizing {

/// Something that `SizeKeeper` has decided, for an event, a log line and a metric.
struct SizeNews {
  enum class Type : std::uint8_t { trial_started, trial_passed, rolled_back, rescued };

  Type type;
  /// For a rollback, its reason. For a rescue, the resource.
  Name cause;
  std::string message;
};

struct SizeChanges {
  SaveUrgency urgency = SaveUrgency::none;
  std::vector<SizeNews> news;
};

/// What the parts of `SizeKeeper` work on.
struct KeeperStep {
  const VpaView& view;
  kube::SizeRecord& record;
  Time now;
  SizeChanges& changes;

  void save(SaveUrgency urgency) const { changes.urgency = std::max(changes.urgency, urgency); }

  /// `now` as a checkpoint stores it, and as pods state their times.
  Time whole_second() const { return std::chrono::floor<std::chrono::seconds>(now); }
};

}  // namespace plumb::sizing
