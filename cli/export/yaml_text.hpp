#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/export/yaml_tree.hpp"

// Writes YAML, in the style of the text around it.
namespace plumb::cli::exporting {

using Tree = nlohmann::ordered_json;

struct Spelling {
  /// Of strings. With `plain`, one that YAML would take for something else is still quoted.
  YamlNode::Style quotes = YamlNode::Style::plain;
  /// Keys are in double quotes too.
  bool is_json = false;
  /// One level of indentation.
  std::string step = "  ";

  std::string scalar(const Tree& value) const;
  /// Each of these gives the entries of a mapping, without brackets around them.
  std::vector<std::string> block_lines(const Tree& mapping) const;
  std::vector<std::string> flow_lines(const Tree& mapping) const;
  std::string flow_line(const Tree& mapping) const;

 private:
  std::string key(const std::string& name) const;
};

}  // namespace plumb::cli::exporting
