#pragma once

#include <map>

#include "sizing/pod/quota.hpp"

namespace plumb::sizing {

/// Admits the pods of one namespace within its quotas. The caches lag a burst of pods, so this
/// remembers those that have just been admitted, and is good for a moment only.
class RecentAdmissions {
 public:
  static constexpr Duration good_for = 1s;

  /// Where a new pod stands, as the caches have it.
  struct Place {
    std::span<const kube::QuotaPtr> quotas;
    /// How many more pods its owner wants than it has, this one included.
    std::int64_t missing_pods = 0;
  };

  /// The quotas without the room that the owner's later pods need at their template's size. A pod
  /// that is sized within them takes no other's place.
  QuotaAccount account_for(const kube::Pod& pod, const Place& place);

  /// Follows `account_for`, unless the review is a dry run. `review` is the pod's first.
  void note_admitted(const kube::Pod& pod, QuotaAccount::Changes changes,
                     const std::string& review = {});

  /// Takes back what was noted for `review`, whose pod is to be admitted anew.
  void forget(const std::string& review);

 private:
  QuotaAccount account_;
  /// By their first review, with their changes made.
  std::map<std::string, kube::Pod> admitted_;
  std::map<std::optional<kube::ObjectRef>, std::int64_t> missing_by_owner_;
};

}  // namespace plumb::sizing
