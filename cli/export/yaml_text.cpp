#include "cli/export/yaml_text.hpp"

#include "kube/base/quantity.hpp"
#include "kube/base/text.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::exporting {
namespace {

bool needs_no_quotes(const std::string& text) {
  const auto is_harmless = [](char c) {
    return kube::is_alphanumeric(c) || std::string_view{"-./_"}.find(c) != std::string_view::npos;
  };
  if (text.empty() || !kube::is_alphanumeric(text[0]) || !std::ranges::all_of(text, is_harmless))
    return false;
  if (kube::is_digit(text[0])) return !kube::is_digit(text.back()) && kube::Quantity::parse(text);
  return kube::yaml_to_json(text) == Tree(text).dump();
}

bool has_children(const Tree& value) { return value.is_structured() && !value.empty(); }

}  // namespace

std::string Spelling::scalar(const Tree& value) const {
  if (!value.is_string() || is_json || quotes == YamlNode::Style::double_quoted)
    return value.dump();
  const auto& text = value.get_ref<const std::string&>();
  if (quotes == YamlNode::Style::single_quoted)
    return fmt::format("'{}'", kube::replace_all(text, "'", "''"));
  return needs_no_quotes(text) ? text : value.dump(-1, ' ', true);
}

std::string Spelling::key(const std::string& name) const {
  return Spelling{.is_json = is_json}.scalar(name) + ':';
}

// NOLINTBEGIN(misc-no-recursion): the depth is that of a tree which was read with a limit.
std::vector<std::string> Spelling::block_lines(const Tree& mapping) const {
  std::vector<std::string> lines;
  for (const auto& [name, value] : mapping.items()) {
    if (!has_children(value)) {
      lines.push_back(fmt::format("{} {}", key(name), scalar(value)));
      continue;
    }
    lines.push_back(key(name));
    if (value.is_object()) {
      for (const auto& line : block_lines(value)) lines.push_back(step + line);
      continue;
    }
    for (const auto& item : value) {
      const auto own = item.is_object() && !item.empty() ? block_lines(item)
                                                         : std::vector<std::string>{scalar(item)};
      for (std::string_view lead = "- "; const auto& line : own)
        lines.push_back(fmt::format("{}{}{}", step, std::exchange(lead, "  "), line));
    }
  }
  return lines;
}

std::vector<std::string> Spelling::flow_lines(const Tree& mapping) const {
  std::vector<std::string> lines;
  for (const auto& [name, value] : mapping.items()) {
    if (!lines.empty()) lines.back() += ',';
    lines.push_back(fmt::format("{} {}", key(name), value.is_object() ? "{" : scalar(value)));
    if (!value.is_object()) continue;
    for (const auto& line : flow_lines(value)) lines.push_back(step + line);
    lines.emplace_back("}");
  }
  return lines;
}

std::string Spelling::flow_line(const Tree& mapping) const {
  std::vector<std::string> entries;
  for (const auto& [name, value] : mapping.items()) {
    entries.push_back(fmt::format(
        "{} {}", key(name), value.is_object() ? '{' + flow_line(value) + '}' : scalar(value)));
  }
  return fmt::to_string(fmt::join(entries, ", "));
}
// NOLINTEND(misc-no-recursion)

}  // namespace plumb::cli::exporting
