#pragma once

#include "kube/api/review.hpp"
#include "kube/api/vpa.hpp"

namespace plumb::sizing {

/// One call of the webhook for a new pod. The API server calls again after a later webhook has
/// changed the pod. Each call therefore sizes the pod as it was before the first, so that two calls
/// end as one would that came last.
class WebhookCall {
 public:
  /// `review` must be of a pod, and outlive this.
  WebhookCall(const kube::Review& review, Time now);

  /// The UID of the pod's first review.
  const std::string& first_review() const { return record_.review; }

  /// The pod to size: without what an earlier call did to it.
  const kube::Pod& pod() const { return pod_; }

  /// A container whose size a later webhook has changed keeps that size, which may be a rule of
  /// the cluster. Gives the VPA with those containers turned off, or nothing if there are none.
  std::optional<kube::Vpa> sparing_overruled(const kube::Vpa& vpa) const;

  /// Turns a patch for `pod()` into one for the pod under review, and adds the record.
  kube::PodPatch finish(kube::PodPatch patch) const;

 private:
  void take_back(const kube::AdmissionRecord::Change& change);

  const kube::Pod& reviewed_;
  kube::Pod pod_;
  /// Its changes are those that were overruled.
  kube::AdmissionRecord record_;
  /// The keys of those that an earlier call may have written.
  std::vector<std::string> stale_annotations_;
};

/// Whether the webhook has been called before, while this very pod was being created.
bool is_reinvocation(const kube::Review& review, Time now);

}  // namespace plumb::sizing
