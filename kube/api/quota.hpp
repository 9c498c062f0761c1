#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// A ResourceQuota, as far as it bounds pods.
struct Quota {
  /// The quota covers only pods for which every scope holds.
  struct Scope {
    Name name;
    /// The rest is for `PriorityClass`. With no classes, it asks whether the pod has any.
    std::vector<Name> classes;
    bool is_negated = false;
  };

  /// A quota entry, other than CPU or memory, whose usage is above its hard limit.
  struct ExceededLimit {
    /// Such as `pods` or `requests.ephemeral-storage`.
    Name line;
    Quantity hard;
  };

  Metadata meta;
  Requirements hard;
  Requirements used;
  std::vector<Scope> scopes;
  std::vector<ExceededLimit> exceeded_limits;
};

using QuotaPtr = std::shared_ptr<const Quota>;

/// Throws `DecodeError`.
Quota decode_quota(const Json& object);

/// The quota entries other than CPU and memory that a pod's containers count towards, separated by
/// commas. It is empty for most pods.
Name other_claims_text(const Json& pod_spec);

/// Whether a pod with that `other_claims_text` counts towards the entry.
bool draws_on(const Name& other_claims, const Quota::ExceededLimit& exceeded_limit);

}  // namespace plumb::kube
