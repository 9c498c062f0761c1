#pragma once

#include <string>
#include <vector>

#include "kube/api/result.hpp"

namespace plumb::kube {

inline constexpr std::size_t deepest_yaml = 64;

struct YamlOptions {
  /// Otherwise the first one counts. The error quotes the key.
  bool refuses_repeated_keys = false;
  /// For the positions in errors.
  int first_line = 1;
};

/// The first document of `text`, with its aliases and merge keys resolved. Deep nesting, and
/// aliases that blow it up, are refused. An error gives a position and never quotes a value.
Result<std::string> yaml_to_json(const std::string& text, const YamlOptions& options = {});

struct YamlDocument {
  std::string text;
  int first_line = 1;
};

/// Cuts a stream at its `---` lines, so that one bad document need not spoil the others.
std::vector<YamlDocument> split_yaml(std::string_view text);

}  // namespace plumb::kube
