#pragma once

#include "config/options.hpp"
#include "sizing/base/condition_state.hpp"

// The flags that change recommendations and decisions. The recommender writes those that it was
// given into each VPA's status, where `explain` and `report` find them, for a tenant too.
namespace plumb {

bool affects_decisions(const flags::FlagDescription& flag);

/// Empty for `plumb run` with its defaults.
Name encode_decision_flags(const Command& command, const flags::FlagSet& flags,
                           const sizing::FeatureGates& gates);

/// The settings of `plumb run` with the stated flags, and then with `more`. Whoever may write a
/// VPA's status can state anything, so other flags and invalid values are left out.
Result<Settings> settings_with(const sizing::StatedFlags& stated, std::span<const std::string> more,
                               const Host& host);

}  // namespace plumb
