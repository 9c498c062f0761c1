#pragma once

#include <string>
#include <vector>

#include "kube/base/result.hpp"

namespace plumb::cli::exporting {

/// A node as it is written, with its place in the text.
struct YamlNode {
  enum class Kind : std::uint8_t { scalar, mapping, sequence, alias };
  /// `block` is a collection without brackets, or a scalar after `|` or `>`.
  enum class Style : std::uint8_t { plain, single_quoted, double_quoted, block, flow };

  Kind kind = Kind::scalar;
  Style style = Style::plain;
  bool has_anchor = false;
  bool has_tag = false;
  /// In bytes. A block collection ends with its last value.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// Both count from 0.
  std::size_t line = 0;
  std::size_t column = 0;
  std::string scalar;
  /// In a mapping, each key is followed by its value.
  std::vector<YamlNode> children;

  bool is_null() const;
  /// The scalar, alias or flow collection that is written last in it.
  const YamlNode& last_leaf() const;
};

struct YamlTree {
  /// In bytes. A document begins where the one before it ends.
  std::size_t begin = 0;
  std::size_t end = 0;
  YamlNode root;
};

/// One tree for each document. Text without a document gives one whose root is null.
Result<std::vector<YamlTree>> parse_trees(std::string_view text);

}  // namespace plumb::cli::exporting
