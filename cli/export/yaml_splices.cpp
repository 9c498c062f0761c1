#include "cli/export/yaml_splices.hpp"

#include <set>

#include "kube/base/quantity.hpp"

namespace plumb::cli::exporting {
namespace {

using NodeKind = YamlNode::Kind;
using NodeStyle = YamlNode::Style;
using EditList = std::vector<const YamlEdit*>;

bool is_number(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return kube::is_digit(c) || c == '.'; });
}

/// Nothing if changing the node changes nothing else.
std::optional<std::string_view> obstacle_in(const YamlNode& node) {
  if (node.kind == NodeKind::alias) return "is an alias";
  if (node.has_anchor) return "has an anchor";
  if (node.has_tag) return "has a tag";
  for (std::size_t at = 0; node.kind == NodeKind::mapping && at < node.children.size(); at += 2) {
    if (node.children[at].scalar == "<<") return "has a merge key";
  }
  return std::nullopt;
}

/// What the edits put below a node that is `depth` keys deep.
Tree additions_of(const EditList& edits, std::size_t depth) {
  Tree added;
  for (const auto* const edit : edits) {
    auto* place = &added;
    for (const auto& key : std::span{edit->path}.subspan(depth)) place = &(*place)[key];
    *place = edit->value;
  }
  return added;
}

class Splicer {
 public:
  Splicer(std::string_view text, const YamlTree& document) : text_(text), document_(document) {}

  Result<std::vector<Splice>> run(const EditList& edits) && {
    const auto done = visit({&document_.root}, edits);
    if (!done) return fail(done.error());
    return std::move(splices_);
  }

 private:
  struct Place {
    const YamlNode* node = nullptr;
    /// Null unless the node is a value in a mapping.
    const YamlNode* key = nullptr;
    std::size_t depth = 0;
    bool is_in_flow = false;
    /// That of the nearest mappings around it.
    Spelling spelling;
  };

  static tl::unexpected<Error> refuse(const Place& place, const EditList& edits,
                                      std::string_view why) {
    auto path = edits.front()->path;
    path.resize(place.depth);
    return fail("{} at line {} {}", path.empty() ? "the document" : dotted(path),
                (place.key ? place.key : place.node)->line + 1, why);
  }

  // NOLINTBEGIN(misc-no-recursion): no deeper than a path.
  Result<> visit(Place place, const EditList& edits) {
    const auto& node = *place.node;
    if (const auto obstacle = obstacle_in(node)) return refuse(place, edits, *obstacle);
    const auto ends_here = [&](const YamlEdit* edit) { return edit->path.size() == place.depth; };
    if (std::ranges::any_of(edits, ends_here)) return replace(place, edits);
    if (node.kind == NodeKind::scalar && !node.is_null())
      return refuse(place, edits, "is not a mapping");
    if (node.kind != NodeKind::sequence && node.children.empty()) {
      fill(place, additions_of(edits, place.depth));
      return {};
    }
    if (node.kind == NodeKind::mapping) learn_spelling(place);
    return visit_children(place, edits);
  }

  Result<> visit_children(const Place& place, EditList edits) {
    const auto& node = *place.node;
    const bool is_mapping = node.kind == NodeKind::mapping;
    std::set<std::string> visited;
    for (std::size_t at = 0; at < node.children.size(); at += is_mapping ? 2 : 1) {
      const auto* const key = is_mapping ? &node.children[at] : nullptr;
      const auto name = key ? key->scalar : fmt::to_string(at);
      if (visited.contains(name)) return refuse(place, edits, fmt::format("has {} twice", name));
      const auto is_own = [&](const YamlEdit* edit) { return edit->path[place.depth] == name; };
      EditList own;
      std::ranges::copy_if(edits, std::back_inserter(own), is_own);
      if (own.empty()) continue;
      visited.insert(name);
      const Place child{&node.children[key ? at + 1 : at], key, place.depth + 1,
                        node.style == NodeStyle::flow, place.spelling};
      if (auto done = visit(child, own); !done) return done;
    }
    const auto is_done = [&](const auto* edit) {
      return visited.contains(edit->path[place.depth]);
    };
    if (std::ranges::all_of(edits, is_done)) return {};
    if (!is_mapping) return refuse(place, edits, "is not a mapping");
    std::erase_if(edits, is_done);
    if (node.style == NodeStyle::flow) {
      extend_flow(place, additions_of(edits, place.depth));
    } else {
      extend_block(place, additions_of(edits, place.depth));
    }
    return {};
  }
  // NOLINTEND(misc-no-recursion)

  void learn_spelling(Place& place) const {
    const auto& children = place.node->children;
    auto& spelling = place.spelling;
    spelling.is_json =
        children.front().style == NodeStyle::double_quoted && place.node->style == NodeStyle::flow;
    learn_step(place.key, *place.node, spelling);
    for (std::size_t at = 0; at < children.size(); at += 2)
      learn_step(&children[at], children[at + 1], spelling);
    const auto& last = place.node->last_leaf();
    const auto& model = last.children.empty() ? last : last.children.back();
    // An empty string and a number need their quotes, so those show no habit.
    if (model.kind == NodeKind::scalar && model.style != NodeStyle::block &&
        kube::Quantity::parse(model.scalar) && !is_number(model.scalar)) {
      spelling.quotes = model.style;
    }
  }

  void learn_step(const YamlNode* key, const YamlNode& value, Spelling& spelling) const {
    if (!key || value.kind != NodeKind::mapping || value.children.empty()) return;
    const auto& first = value.children.front();
    const auto indent = indent_of(first);
    if (indent && first.column > key->column) spelling.step = indent->substr(key->column);
  }

  /// Nothing unless the node is the first on its line.
  std::optional<std::string_view> indent_of(const YamlNode& node) const {
    const auto before = text_.substr(node.begin - node.column, node.column);
    return kube::trim(before).empty() ? std::optional{before} : std::nullopt;
  }

  std::size_t end_of_line(std::size_t from) const {
    return std::min(text_.find_first_of("\r\n", from), text_.size());
  }

  /// That of the line with this place, or else of the one before.
  std::string_view line_break_near(std::size_t place) const {
    auto at = end_of_line(place);
    if (at == text_.size()) at = text_.find_last_of("\r\n");
    if (at == std::string_view::npos) return "\n";
    if (text_[at] == '\r') return text_.substr(at).starts_with("\r\n") ? "\r\n" : "\r";
    return text_.substr(0, at).ends_with('\r') ? "\r\n" : "\n";
  }

  /// `place` is at the end of a line, or at the start of one.
  void add_lines(std::size_t place, std::string_view indent, std::span<const std::string> lines) {
    const auto line_break = line_break_near(place);
    const bool starts_line = place == 0 || text_[place - 1] == '\n' || text_[place - 1] == '\r';
    auto& added = splices_.emplace_back(Splice{place, place}).text;
    for (const auto& line : lines) {
      added += starts_line ? fmt::format("{}{}{}", indent, line, line_break)
                           : fmt::format("{}{}{}", line_break, indent, line);
    }
  }

  void overwrite(const YamlNode& node, const std::string& text) {
    const bool follows_colon = node.begin == node.end && text_[node.begin - 1] == ':';
    splices_.push_back({node.begin, node.end, follows_colon ? ' ' + text : text});
  }

  Result<> replace(const Place& place, const EditList& edits) {
    const auto& [node, edit] = std::tie(*place.node, *edits.front());
    if (edits.size() > 1) return refuse(place, edits, "would need several values");
    if (node.kind != NodeKind::scalar || node.style == NodeStyle::block)
      return refuse(place, edits, "is not a simple value");
    if (!edit.new_key.empty())
      overwrite(*place.key, Spelling{place.key->style}.scalar(edit.new_key));
    const bool stays_bare =
        node.style == NodeStyle::plain && is_number(edit.value) &&
        (is_number(node.scalar) || !(edit.keeps_type || place.spelling.is_json));
    overwrite(node, stays_bare ? edit.value
                               : Spelling{node.style, place.spelling.is_json}.scalar(edit.value));
    return {};
  }

  /// For null, and for a mapping without entries.
  void fill(const Place& place, const Tree& added) {
    const auto& [node, spelling] = std::tie(*place.node, place.spelling);
    const bool is_bare = node.is_null() || text_.substr(node.begin, node.end - node.begin) == "{}";
    const auto indent = place.key ? indent_of(*place.key) : std::nullopt;
    if (place.depth == 0 && node.is_null()) {
      if (node.begin < node.end) overwrite(node, "");
      add_lines(node.begin < node.end ? node.end : document_.end, "", spelling.block_lines(added));
    } else if (is_bare && place.key && !place.is_in_flow) {
      splices_.push_back({text_.find_last_not_of(" \t", node.begin - 1) + 1, node.end, ""});
      add_lines(end_of_line(node.end), std::string(place.key->column, ' ') + spelling.step,
                spelling.block_lines(added));
    } else if (is_bare && indent && spelling.is_json) {
      const auto line_break = fmt::format("{}{}", line_break_near(node.end), *indent);
      const auto deeper = line_break + spelling.step;
      overwrite(node, fmt::format("{{{}{}{}}}", deeper,
                                  fmt::join(spelling.flow_lines(added), deeper), line_break));
    } else if (is_bare) {
      overwrite(node, '{' + spelling.flow_line(added) + '}');
    } else {
      splices_.push_back({node.begin + 1, node.begin + 1, spelling.flow_line(added)});
    }
  }

  /// A line after a block scalar could change its value, so an earlier entry is preferred.
  void extend_block(const Place& place, const Tree& added) {
    const auto& children = place.node->children;
    auto where = children.back().end;
    for (std::size_t at = 1; at < children.size(); at += 2) {
      if (children[at].last_leaf().style != NodeStyle::block) where = end_of_line(children[at].end);
    }
    add_lines(where, std::string(children.front().column, ' '), place.spelling.block_lines(added));
  }

  void extend_flow(const Place& place, const Tree& added) {
    const auto& children = place.node->children;
    const auto after = children.back().end;
    const auto line_end = end_of_line(after);
    const auto indent = indent_of(children[children.size() - 2]);
    if (!indent || place.node->end <= line_end) {
      splices_.push_back({after, after, ", " + place.spelling.flow_line(added)});
      return;
    }
    auto lines = place.spelling.flow_lines(added);
    if (kube::trim(text_.substr(after, line_end - after)).starts_with(',')) {
      lines.back() += ',';
    } else {
      splices_.push_back({after, after, ","});
    }
    add_lines(line_end, *indent, lines);
  }

  std::string_view text_;
  const YamlTree& document_;
  std::vector<Splice> splices_;
};

}  // namespace

std::vector<std::string> operator+(std::vector<std::string> first,
                                   const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Tree::json_pointer pointer_to(const YamlPath& path) {
  Tree::json_pointer pointer;
  for (const auto& key : path) pointer /= key;
  return pointer;
}

YamlPath path_of(Tree::json_pointer pointer) {
  YamlPath path;
  for (; !pointer.empty(); pointer.pop_back()) path.insert(path.begin(), pointer.back());
  return path;
}

std::string dotted(const YamlPath& path) { return fmt::to_string(fmt::join(path, ".")); }

Result<std::vector<Splice>> splices_for(std::string_view text, const YamlTree& document,
                                        std::span<const YamlEdit> edits) {
  EditList all;
  for (const auto& edit : edits) all.push_back(&edit);
  if (all.empty()) return std::vector<Splice>{};
  return Splicer{text, document}.run(all);
}

}  // namespace plumb::cli::exporting
