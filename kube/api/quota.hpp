#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/api/resources.hpp"

namespace plumb::kube {

class Json;

/// A ResourceQuota, as far as it bounds CPU and memory.
struct Quota {
  /// The quota covers only pods for which every scope holds.
  struct Scope {
    Name name;
    /// The rest is for `PriorityClass`. With no classes, it asks whether the pod has any.
    std::vector<Name> classes;
    bool is_negated = false;
  };

  Metadata meta;
  Requirements hard;
  Requirements used;
  std::vector<Scope> scopes;
};

using QuotaPtr = std::shared_ptr<const Quota>;

/// Throws `DecodeError`.
Quota decode_quota(const Json& object);

}  // namespace plumb::kube
