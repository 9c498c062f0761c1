#pragma once

#include <memory>

#include "cli/export/yaml_splices.hpp"

namespace plumb::cli::exporting {

/// The text of a YAML or JSON file, which edits change as little as they can.
class YamlEditor {
 public:
  static Result<YamlEditor> parse(std::string text);

  const std::string& original() const { return text_; }
  /// As kubectl reads them, and without the edits. There is at least one, which may be null.
  const std::vector<Tree>& documents() const { return documents_; }

  /// Takes all of the edits or none. Two calls must not add keys to the same mapping.
  Result<> edit(std::size_t document, std::span<const YamlEdit> edits);

  /// Reads the edited text again, and fails if anything but the edits' values is different.
  Result<YamlEditor> edited() const;

 private:
  std::string text_;
  std::shared_ptr<const std::vector<YamlTree>> trees_;
  std::vector<Tree> documents_;
  std::vector<std::pair<std::size_t, YamlEdit>> edits_;
  std::vector<Splice> splices_;
};

/// A scalar as it is written, without quotes. Empty for anything else, and for what is missing.
std::string text_at(const Tree& tree, const YamlPath& path);
/// Null if it is missing.
const Tree& tree_at(const Tree& tree, const YamlPath& path);

}  // namespace plumb::cli::exporting
