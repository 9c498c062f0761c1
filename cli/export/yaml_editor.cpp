#include "cli/export/yaml_editor.hpp"

#include "kube/base/json.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::exporting {
namespace {

/// The value comes from `found`, where it may be a number or a string. False if it is not there.
bool take_over(const YamlEdit& edit, const Tree& found, Tree& expected) {
  auto path = edit.path;
  if (!edit.new_key.empty()) {
    expected[pointer_to(path).parent_pointer()].erase(path.back());
    path.back() = edit.new_key;
  }
  if (text_at(found, path) != edit.value) return false;
  auto* place = &expected;
  for (const auto& key : path)
    place = place->is_array() ? &(*place)[std::stoul(key)] : &(*place)[key];
  *place = tree_at(found, path);
  return true;
}

}  // namespace

Result<YamlEditor> YamlEditor::parse(std::string text) {
  auto trees = parse_trees(text);
  if (!trees) return fail(trees.error());
  YamlEditor editor;
  for (const auto& [begin, end, root] : *trees) {
    const auto json =
        kube::yaml_to_json(text.substr(begin, end - begin), {.deepest = kube::deepest_json});
    if (!json) return fail("in the document at line {}: {}", root.line + 1, json.error().message);
    editor.documents_.push_back(Tree::parse(*json));
  }
  editor.text_ = std::move(text);
  editor.trees_ = std::make_shared<const std::vector<YamlTree>>(std::move(*trees));
  return editor;
}

Result<> YamlEditor::edit(std::size_t document, std::span<const YamlEdit> edits) {
  const auto splices = splices_for(text_, trees_->at(document), edits);
  if (!splices) return fail(splices.error());
  splices_.insert(splices_.end(), splices->begin(), splices->end());
  for (const auto& one : edits) edits_.emplace_back(document, one);
  return {};
}

Result<YamlEditor> YamlEditor::edited() const {
  auto splices = splices_;
  std::ranges::stable_sort(splices, {}, &Splice::begin);
  std::string text;
  std::size_t copied = 0;
  for (const auto& [begin, end, added] : splices) {
    text.append(text_, copied, std::max(begin, copied) - copied).append(added);
    copied = std::max(end, copied);
  }
  auto result = parse(text.append(text_, copied));
  auto expected = documents_;
  const auto has_arrived = [&](const auto& one) {
    return take_over(one.second, result->documents_[one.first], expected[one.first]);
  };
  // The comparison of `nlohmann::json` ignores the order of keys.
  if (!result || result->documents_.size() != expected.size() ||
      !std::ranges::all_of(edits_, has_arrived) ||
      nlohmann::json(Tree(expected)) != nlohmann::json(Tree(result->documents_))) {
    return fail("it is written in a way that cannot be edited without changing something else");
  }
  return result;
}

const Tree& tree_at(const Tree& tree, const YamlPath& path) {
  static const Tree missing;
  const auto pointer = pointer_to(path);
  return tree.contains(pointer) ? tree.at(pointer) : missing;
}

std::string text_at(const Tree& tree, const YamlPath& path) {
  const auto& value = tree_at(tree, path);
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() || value.is_structured() ? "" : value.dump();
}

}  // namespace plumb::cli::exporting
