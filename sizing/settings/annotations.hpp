#pragma once

#include <span>

#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// One annotation that a user can set on a VPA.
struct VpaAnnotation {
  struct Input {
    std::string_view value;
    /// What the key has in place of `CONTAINER`.
    std::string_view container;
    const VpaFlags& flags;
    const kube::StringMap& all;
  };

  /// May contain `CONTAINER`, which matches any container name.
  std::string_view key;
  /// Sets the annotation's member, also for a bad value. An error says what is wrong with the
  /// value, and what Plumb does instead.
  Result<> (*read)(const Input&, VpaSettings&);
  OnBadValue on_bad_value = OnBadValue::warn;
};

std::span<const VpaAnnotation> vpa_annotations();

VpaSettings read_annotations(const kube::StringMap& annotations, const VpaFlags& flags);

/// `metadata.annotations[plumb.vpa/paused]`. A long key is cut, and an invalid one is quoted.
std::string field_path_of(const AnnotationProblem& problem);

/// `InvalidAnnotation` and `UnknownEstimator`, if the settings have such problems.
std::vector<kube::Condition> annotation_conditions(const VpaSettings& settings);

}  // namespace plumb::sizing
