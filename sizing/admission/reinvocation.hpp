#pragma once

#include "kube/api/review.hpp"
#include "kube/api/vpa.hpp"

namespace plumb::sizing {

/// One call of the webhook for a new pod. The API server calls again after a later webhook has
/// changed the pod. Each call therefore sizes the pod as it was before the first call. Two calls
/// then give the same result as a single call after all other webhooks.
class WebhookCall {
 public:
  /// `review` must be of a pod, and outlive this.
  WebhookCall(const kube::Review& review, Time now);

  /// The UID of the pod's first review.
  const std::string& first_review() const { return record_.review; }

  /// The pod to size: without what an earlier call did to it.
  const kube::Pod& pod() const { return pod_; }

  /// If a later webhook has changed a container's size, that size stays: it may be cluster policy.
  /// Returns the VPA with those containers turned off, or nothing if there are none.
  std::optional<kube::Vpa> without_overridden_containers(const kube::Vpa& vpa) const;

  /// Turns a patch for `pod()` into one for the pod under review, and adds the record.
  kube::PodPatch finish(kube::PodPatch patch) const;

 private:
  void undo(const kube::AdmissionRecord::Change& change);

  const kube::Pod& reviewed_;
  kube::Pod pod_;
  /// Contains only the changes that a later webhook has overridden.
  kube::AdmissionRecord record_;
  /// The annotation keys that an earlier call may have written.
  std::vector<std::string> stale_annotations_;
};

/// Whether the webhook has been called before, during the creation of this pod.
bool is_reinvocation(const kube::Review& review, Time now);

}  // namespace plumb::sizing
