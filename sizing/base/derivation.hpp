#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"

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

/// The steps that led to a recommendation, in order. The functions that compute a recommendation
/// record them, so `plumb explain` cannot differ from the controller.
using Derivation = std::vector<DerivationStep>;

/// Records the steps for one container and resource. It is false if there is no derivation, so that
/// callers can skip formatting the text.
struct StepRecorder {
  Derivation* steps = nullptr;
  Name container;
  Resource resource = Resource::cpu;

  StepRecorder() = default;
  StepRecorder(Derivation* derivation, const Name& name, Resource which)
      : steps(derivation), container(derivation ? name : Name{}), resource(which) {}

  explicit operator bool() const { return steps != nullptr; }

  void add(std::string_view kind, std::string detail, std::optional<Amount> target = {}) const {
    if (steps) steps->push_back({container, resource, kind, std::move(detail), target});
  }

  /// To four digits, as in `587m` or `1.214Gi`.
  std::string show(Amount amount) const;
};

}  // namespace plumb::sizing
