#pragma once

#include <span>

#include "cli/export/yaml_text.hpp"

namespace plumb::cli::exporting {

/// Keys, and positions in lists as decimal numbers.
using YamlPath = std::vector<std::string>;

std::vector<std::string> operator+(std::vector<std::string> first,
                                   const std::vector<std::string>& second);

Tree::json_pointer pointer_to(const YamlPath& path);
YamlPath path_of(Tree::json_pointer pointer);
/// `controller.resources`
std::string dotted(const YamlPath& path);

/// Sets one scalar, and adds the keys that lead to it if they are missing.
struct YamlEdit {
  YamlPath path;
  std::string value;
  /// If not empty, it replaces the last key of the path, which must be there.
  std::string new_key;
  /// A value of digits alone is quoted, unless it replaces a number.
  bool keeps_type = false;
};

/// Replaces the bytes from `begin` to `end`.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

/// The least changes to `text` that make the edits in one of its documents. Of two at one place,
/// the earlier comes first. Fails if an anchor, an alias, a merge key or a tag is on a path.
Result<std::vector<Splice>> splices_for(std::string_view text, const YamlTree& document,
                                        std::span<const YamlEdit> edits);

}  // namespace plumb::cli::exporting
