#pragma once

#include <functional>
#include <string>

#include "kube/base/result.hpp"

// YAML and JSON as kubectl reads them, in time and memory that are linear in the text. Deep
// nesting, and aliases that blow a document up, are refused. An error never quotes a value.
namespace plumb::kube {

struct YamlOptions {
  /// If true, a repeated key is an error that quotes the key. If false, the last value is used,
  /// even one from a merge key.
  bool refuses_repeated_keys = false;
  std::size_t deepest = 64;
};

/// The first document of `text`, with its aliases and merge keys resolved.
Result<std::string> yaml_to_json(const std::string& text, const YamlOptions& options = {});

struct YamlDocument {
  /// As it was written.
  std::string_view text;
  std::size_t first_line = 1;
  Result<std::string> json;
};

/// Visits each YAML document between `---` lines, and each of several consecutive JSON objects.
/// After an invalid document, reading resumes at the next `---`.
void for_each_document(std::string_view text, const YamlOptions& options,
                       const std::function<void(const YamlDocument&)>& use);

}  // namespace plumb::kube
