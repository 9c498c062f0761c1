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

  /// A bound on anything but CPU and memory, of which more is in use than it allows.
  struct Overdraft {
    /// Such as `pods` or `requests.ephemeral-storage`.
    Name line;
    Quantity hard;
  };

  Metadata meta;
  Requirements hard;
  Requirements used;
  std::vector<Scope> scopes;
  std::vector<Overdraft> overdrafts;
};

using QuotaPtr = std::shared_ptr<const Quota>;

/// Throws `DecodeError`.
Quota decode_quota(const Json& object);

/// The lines of a quota that a pod's containers draw on besides CPU and memory, as one text. For
/// most pods it is empty.
Name other_claims_text(const Json& pod_spec);

/// Whether a pod with that `other_claims_text` counts towards the line.
bool draws_on(const Name& other_claims, const Quota::Overdraft& overdraft);

}  // namespace plumb::kube
