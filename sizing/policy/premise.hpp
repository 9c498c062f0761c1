#pragma once

#include "kube/api/object.hpp"
#include "sizing/policy/enrolment.hpp"

namespace plumb::sizing {

/// Cached objects on which the removal of a VPA rests. A cache can be stale, so the API server must
/// confirm them first.
struct Premise {
  const kube::Kind* kind = nullptr;
  /// Without a name, all objects of the kind.
  kube::ObjectKey key;
  /// The sum of `fingerprint_of` over the objects. Zero if there is none.
  std::uint64_t fingerprint = 0;

  auto operator<=>(const Premise&) const = default;
};

/// Changes with all that policies read of a policy, a namespace, a workload or a VPA.
std::uint64_t fingerprint_of(const kube::Object& object);

Premise premise_of(const PolicySet& policies);

/// For a workload whose VPA is to be removed.
std::vector<Premise> premises_of(const Enrolment& enrolment, const kube::NamespacePtr& ns,
                                 const PolicySet& policies);

/// For a VPA whose workload is gone.
std::vector<Premise> premises_of(const kube::Vpa& orphan);

}  // namespace plumb::sizing
