#pragma once

#include "kube/api/pod_patch.hpp"

namespace plumb::kube {

inline constexpr std::string_view admission_record_annotation = "plumb.vpa/admission";

/// What the webhook has done to a new pod. The API server calls again if a later webhook changes
/// the pod, and may call another replica, so the pod itself must carry this.
struct AdmissionRecord {
  struct Change {
    Name container;
    Requirements before;
    Requirements after;
  };

  /// The UID and the time of the pod's first review.
  std::string review;
  Time at;
  std::vector<Change> changes;
};

Annotation annotation_of(const AdmissionRecord& record);

/// Nothing if the text is not a record of this version.
std::optional<AdmissionRecord> parse_admission_record(std::string_view text);

}  // namespace plumb::kube
