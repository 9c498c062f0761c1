#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kube/api/admission_record.hpp"
#include "kube/api/vpa_draft.hpp"

namespace plumb::kube {

struct VpaChange {
  VpaDraft draft;
  /// Set for an update.
  std::optional<VpaDraft> old;
};

/// A pod or a VPA that could not be read.
struct UndecodableObject {
  enum class Type : std::uint8_t { pod, vpa };

  Type type = Type::pod;
  Error error;
};

/// Another resource, a deletion, or a change to a pod that already exists.
struct OtherObject {};

/// The request of an AdmissionReview.
struct Review {
  std::string uid;
  /// The object's namespace and name. A pod may have no name yet.
  ObjectKey key;
  bool dry_run = false;
  /// A pod has its namespace filled in.
  std::variant<OtherObject, Pod, VpaChange, UndecodableObject> subject;
  /// From the pod's annotation, which may have been copied from another pod.
  std::optional<AdmissionRecord> record;
};

/// Fails only if `body` is not a review, or is too large to parse. An object that is invalid or
/// exceeds a limit becomes an `UndecodableObject`.
Result<Review> decode_review(std::string_view body);

/// One thing that is wrong with an object.
struct FieldError {
  enum class Type : std::uint8_t { required, invalid, unsupported, forbidden, too_many, internal };

  Type type = Type::invalid;
  std::string field;
  /// As it should be printed, so a string is quoted. Empty if the type shows no value.
  std::string value;
  std::string detail;
};

/// Sets the update mode of a VPA that states none.
struct ModePatch {
  UpdateMode mode = UpdateMode::recreate;
  /// If not empty, the new value of `answered_by_annotation`.
  std::string answered_by;
};

/// Refuses a VPA.
struct Denial {
  std::vector<FieldError> errors;
};

/// The webhook's answer. By default it lets the object pass as it is.
struct Verdict {
  /// For metrics. An `error` always comes with a warning or a denial that explains it.
  enum class Outcome : std::uint8_t { skipped, applied, error };

  Outcome outcome = Outcome::skipped;
  std::variant<std::monostate, PodPatch, ModePatch, Denial> action;
  std::vector<std::string> warnings;
};

std::string_view name_of(Verdict::Outcome outcome);

/// `spec.updatePolicy.minReplicas: Invalid value: 0: must be at least 1`, with several in brackets.
std::string describe(const Denial& denial);

/// The AdmissionReview that answers `review`. A patch must be of the kind that its subject takes.
std::string encode_response(const Review& review, const Verdict& verdict);

}  // namespace plumb::kube
