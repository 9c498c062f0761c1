#pragma once

#include <mutex>
#include <unordered_map>

#include "sizing/decrease/recent_use.hpp"

namespace plumb::actors {

/// What each VPA's pods have used lately. The recommender writes it after every read, and the
/// updater looks it up when it plans. A message for each VPA and read would wake every updater.
class SharedUse {
 public:
  /// Null forgets the VPA.
  void set(const kube::ObjectKey& vpa, sizing::RecentUsePtr use) {
    const std::scoped_lock lock{mutex_};
    if (use) {
      by_vpa_[vpa].swap(use);
    } else {
      by_vpa_.erase(vpa);
    }
  }

  /// Null before the first read.
  sizing::RecentUsePtr find(const kube::ObjectKey& vpa) {
    const std::scoped_lock lock{mutex_};
    const auto found = by_vpa_.find(vpa);
    return found == by_vpa_.end() ? nullptr : found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<kube::ObjectKey, sizing::RecentUsePtr> by_vpa_;
};

}  // namespace plumb::actors
