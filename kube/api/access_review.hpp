#pragma once

#include "kube/api/kinds.hpp"

namespace plumb::kube {

namespace kinds {
inline constexpr Kind access_review{"authorization.k8s.io", "v1", "subjectaccessreviews",
                                    "SubjectAccessReview"};
/// Anyone may create one.
inline constexpr Kind own_access_review{"authorization.k8s.io", "v1", "selfsubjectaccessreviews",
                                        "SelfSubjectAccessReview"};
/// Anyone may create one. The answer names the sender.
inline constexpr Kind own_identity{"authentication.k8s.io", "v1", "selfsubjectreviews",
                                   "SelfSubjectReview", false};
}  // namespace kinds

/// A request that RBAC may allow.
struct Access {
  std::string_view verb;
  const Kind* kind = nullptr;
  /// An empty namespace is the whole cluster, and an empty name is any object.
  ObjectKey object;
  std::string_view subresource;
};

/// A SubjectAccessReview: whether that ServiceAccount may make the request.
std::string encode_access_review(const Access& access, const ObjectKey& account);

/// A SelfSubjectAccessReview: whether the sender may make the request.
std::string encode_own_access_review(const Access& access);

/// True only if `answer` is a review with `status.allowed: true`.
bool access_is_allowed(std::string_view answer);

}  // namespace plumb::kube
