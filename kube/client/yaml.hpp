#pragma once

#include <string>

#include "kube/api/result.hpp"

namespace plumb::kube {

inline constexpr std::size_t deepest_yaml = 64;

/// The first document of `text`, with its aliases and merge keys resolved. Deep nesting, and
/// aliases that blow it up, are refused. An error gives a position and never quotes the text.
Result<std::string> yaml_to_json(const std::string& text);

}  // namespace plumb::kube
