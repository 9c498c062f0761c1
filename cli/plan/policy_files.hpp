#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sizing/policy/policy_set.hpp"

namespace plumb::cli::plan {

/// The policies in the files that a user names.
class PolicyFiles {
 public:
  explicit PolicyFiles(const sizing::VpaFlags& flags) : flags_(flags) {}

  /// Reads YAML or JSON documents, and the items of a `List`. Objects of other API groups are
  /// skipped, so the output of `helm template` can be read.
  void add(std::string_view file, std::string_view text);

  std::vector<kube::SizingPolicyPtr> policies;
  /// Each names the file, the policy and the field.
  std::vector<Error> errors;

 private:
  void add_object(const nlohmann::json& object, std::string_view place);
  std::vector<Error> add_policy(const nlohmann::json& object);

  sizing::VpaFlags flags_;
};

}  // namespace plumb::cli::plan
