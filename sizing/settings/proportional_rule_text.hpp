#pragma once

#include "sizing/settings/proportional_rule.hpp"

namespace plumb::sizing {

inline constexpr std::size_t longest_rule_text = std::size_t{16} * 1024;

/// Reads the annotation, in JSON or YAML. An error begins with the field, as in
/// `controller.memory.perNode: must not be negative`.
Result<RuleSet> parse_rules(std::string_view text);

/// One line of YAML, without what is at its default: `{base: 512Mi, perNode: 16Mi}`.
std::string print_rule(const ProportionalRule& rule);

/// The reverse of `parse_rules`, with a line for each container and each of its resources.
std::string print_rules(const RuleSet& rules);

}  // namespace plumb::sizing
