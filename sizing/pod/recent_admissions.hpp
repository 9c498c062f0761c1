#pragma once

#include <map>

#include "sizing/pod/quota.hpp"

namespace plumb::sizing {

/// Admits the pods of one namespace within its quotas. The caches lag a burst of pods, so this
/// remembers those that have just been admitted, for at most `lifetime`.
class RecentAdmissions {
 public:
  static constexpr Duration lifetime = 1s;

  /// What the caches know about a new pod's namespace and owner.
  struct Place {
    std::span<const kube::QuotaPtr> quotas;
    /// How many pods its owner wants, and how many it has without this one.
    std::int64_t wanted_pods = 0;
    std::int64_t present_pods = 0;
  };

  /// The quotas minus what the owner's remaining pods need at their template's size. A pod that
  /// is sized within this leaves room for those pods.
  QuotaAccount account_for(const kube::Pod& pod, const Place& place);

  /// Call after `account_for`, except for a dry run. `review` is the UID of the pod's first review.
  void note_admitted(const kube::Pod& pod, QuotaAccount::Changes changes,
                     const std::string& review = {});

  /// Undoes `note_admitted`, before the pod of `review` is admitted again.
  void forget(const std::string& review);

 private:
  QuotaAccount account_;
  /// By their first review, with their changes made.
  std::map<std::string, kube::Pod> admitted_;
  std::map<std::optional<kube::ObjectRef>, std::int64_t> present_by_owner_;
};

}  // namespace plumb::sizing
