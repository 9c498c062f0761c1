#pragma once

#include <span>

#include "kube/api/sizing_policy.hpp"
#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// What the CRD's schema cannot check, and the webhook would refuse or warn about on a VPA. Each
/// error names its field.
std::vector<Error> errors_in(const kube::SizingPolicy& policy, const VpaFlags& flags);

struct CheckedPolicy {
  kube::SizingPolicyPtr policy;
  /// Empty if it is valid.
  Name error;
};

/// All policies, with the settings of the installation that applies them.
struct PolicySet {
  PolicySet(std::span<const kube::SizingPolicyPtr> policies, const VpaFlags& vpa_flags,
            Name plumb_namespace);

  /// The one that wins first: the highest priority, and then the first name.
  std::vector<CheckedPolicy> in_order;
  VpaFlags flags;
  Name own_namespace;
};

}  // namespace plumb::sizing
