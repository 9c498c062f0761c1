#pragma once

#include <set>

#include "config/kind_table.hpp"
#include "tests/actors/model/call.hpp"

namespace plumb::model {

/// Compares one replica's requests with the rules that the table of kinds has for its settings.
class RbacCheck {
 public:
  explicit RbacCheck(const Settings& settings) : rules_(rbac_rules_for(settings)) {}

  void check(const Call& call);

  /// The requests that no rule allows, such as `get pods shop/web`.
  const std::set<std::string>& unlisted() const { return unlisted_; }

 private:
  std::vector<RbacRule> rules_;
  std::set<std::string> unlisted_;
};

}  // namespace plumb::model
