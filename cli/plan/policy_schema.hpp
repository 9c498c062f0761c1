#pragma once

#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "kube/base/result.hpp"

namespace plumb::cli::plan {

/// What the API server would refuse in a policy's spec. Each error names its field.
struct SchemaErrors {
  /// Unknown and missing fields, types, enumerations and bounds.
  std::vector<Error> structure;
  /// Text that does not match its pattern. Plumb's own parsers often have a better message.
  std::vector<Error> patterns;
};

/// Checks against the CRD that is compiled in, so the cluster need not have it yet.
SchemaErrors check_against_crd(const nlohmann::json& spec);

}  // namespace plumb::cli::plan
