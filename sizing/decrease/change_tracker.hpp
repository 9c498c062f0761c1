#pragma once

#include "sizing/decrease/keeper_step.hpp"

// Writes the `ChangeLog` that `plumb history` shows.
namespace plumb::sizing {

/// Logs a change when a usual pod gets a size that is over 5% from the last one logged.
class ChangeTracker {
 public:
  /// Call it after the step's rollbacks. The first call catches up with the stored log.
  void observe(const KeeperStep& step, std::span<const Oom> ooms);

 private:
  /// The newest pod that was created or resized since the last call. Null if there is none.
  const kube::Pod* take_resized_pod(const KeeperStep& step, std::span<const kube::Pod* const> pods);
  void log_size_of(const kube::Pod& pod, const KeeperStep& step) const;

  /// A hash of each pod's UID and size, in rising order.
  std::vector<std::uint64_t> seen_;
  Time last_kill_;
  bool has_resumed_ = false;
  /// Some pods still have the size from before the last change.
  bool is_rolling_out_ = true;
};

/// Adds the record's trial to the log, or updates it there. With `passed`, `tried` is what passed.
void log_trial(kube::SizeRecord& record, kube::SizeChange::Trial state, Time now,
               const kube::Sizes& tried = {}, std::string_view detail = {});

void log_rescue(const KeeperStep& step, const kube::Pod& pod, const Name& container,
                Resource resource, const kube::Allocation& size);

}  // namespace plumb::sizing
