#include "sizing/pod/recent_admissions.hpp"

#include <algorithm>

namespace plumb::sizing {

QuotaAccount RecentAdmissions::account_for(const kube::Pod& pod, const Place& place) {
  account_.follow(place.quotas);
  // The cache has yet to see the pods that were admitted here, but knows of other replicas' pods.
  auto& missing = missing_by_owner_[pod.controller];
  missing = missing > 0 ? std::min(missing, place.missing_pods) : place.missing_pods;
  auto account = account_;
  if (missing > 1) account.charge_new(pod, {}, missing - 1);
  return account;
}

void RecentAdmissions::note_admitted(const kube::Pod& pod, QuotaAccount::Changes changes) {
  // The API server will refuse it, and its owner will ask again.
  if (!account_.has_room_for(pod, changes)) return;
  account_.charge_new(pod, changes);
  --missing_by_owner_[pod.controller];
}

}  // namespace plumb::sizing
