#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::actors {

/// From when each VPA's updater needs the periodic recheck. A settled one needs none, and waking
/// it would cost more than anything else that it does. Thread-safe.
class DueRechecks {
 public:
  /// `Time::max()` is never.
  void set(const kube::ObjectKey& vpa, Time from) {
    const std::scoped_lock lock{mutex_};
    if (from == Time::max()) {
      from_.erase(vpa);
    } else {
      from_[vpa] = from;
    }
  }

  /// Also forgets the VPAs that `exists` denies.
  std::vector<kube::ObjectKey> due_by(Time time, const auto& exists) {
    const std::scoped_lock lock{mutex_};
    std::vector<kube::ObjectKey> due;
    std::erase_if(from_, [&](const auto& one) {
      if (one.second > time) return false;
      const bool is_gone = !exists(one.first);
      if (!is_gone) due.push_back(one.first);
      return is_gone;
    });
    return due;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<kube::ObjectKey, Time> from_;
};

}  // namespace plumb::actors
