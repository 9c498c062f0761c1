#include "sizing/pod/recent_admissions.hpp"

#include <algorithm>

namespace plumb::sizing {

QuotaAccount RecentAdmissions::account_for(const kube::Pod& pod, const Place& place) {
  account_.follow(place.quotas);
  // The cache has yet to see the pods that were admitted here, but knows of other replicas' pods.
  auto& present = present_by_owner_[pod.controller];
  const bool has_lost_pods = present >= place.wanted_pods && place.present_pods < place.wanted_pods;
  present = has_lost_pods ? place.present_pods : std::max(present, place.present_pods);
  const auto missing = place.wanted_pods - present;
  auto account = account_;
  if (missing > 1) account.charge_new(pod, {}, missing - 1);
  return account;
}

void RecentAdmissions::note_admitted(const kube::Pod& pod, QuotaAccount::Changes changes,
                                     const std::string& review) {
  // The API server will refuse it, and its owner will ask again.
  if (!account_.has_room_for(pod, changes)) return;
  account_.charge_new(pod, changes);
  ++present_by_owner_[pod.controller];
  admitted_.insert_or_assign(review, kube::after_changes(pod, changes));
}

void RecentAdmissions::forget(const std::string& review) {
  const auto admitted = admitted_.extract(review);
  if (!admitted) return;
  account_.charge_new(admitted.mapped(), {}, -1);
  --present_by_owner_[admitted.mapped().controller];
}

}  // namespace plumb::sizing
