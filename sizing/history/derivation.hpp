#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api/name.hpp"
#include "kube/api/resources.hpp"

namespace plumb::sizing {

/// One step on the way from usage to a target.
struct DerivationStep {
  Name container;
  Resource resource = Resource::cpu;
  /// One word that programs can rely on, such as `percentile`, `margin` or `maxAllowed`.
  std::string_view kind;
  /// The arithmetic, for people.
  std::string detail;
  /// The target after this step. Absent for a remark that does not move it.
  std::optional<Amount> target;
};

/// How a recommendation came about, in order. The functions that work one out fill this in when
/// they are given one, so an explanation cannot differ from the controller's arithmetic.
using Derivation = std::vector<DerivationStep>;

}  // namespace plumb::sizing
