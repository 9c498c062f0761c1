#include "cli/export/yaml_tree.hpp"

#include <yaml.h>

#include "kube/base/json.hpp"

namespace plumb::cli::exporting {
namespace {

YamlNode::Style style_of(yaml_scalar_style_t style) {
  switch (style) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE:
      return YamlNode::Style::single_quoted;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE:
      return YamlNode::Style::double_quoted;
    case YAML_LITERAL_SCALAR_STYLE:
    case YAML_FOLDED_SCALAR_STYLE:
      return YamlNode::Style::block;
    default:
      return YamlNode::Style::plain;
  }
}

class TreeParser {
 public:
  explicit TreeParser(std::string_view text) : text_(text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) byte_ = byte_order_mark.size();
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc{};
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  TreeParser(const TreeParser&) = delete;
  TreeParser& operator=(const TreeParser&) = delete;
  ~TreeParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Result<std::vector<YamlTree>> parse() && {
    while (event_.type != YAML_STREAM_END_EVENT) {
      yaml_event_delete(&event_);
      if (yaml_parser_parse(&parser_, &event_) == 0) return fail(problem());
      take_event();
      if (open_.size() > kube::deepest_json)
        return fail("it is nested more than {} deep", kube::deepest_json);
    }
    if (trees_.empty())
      trees_.push_back({0, text_.size(), {.begin = text_.size(), .end = text_.size()}});
    return std::move(trees_);
  }

 private:
  Error problem() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc{};
    const auto line = parser_.error == YAML_READER_ERROR
                          ? static_cast<std::size_t>(
                                std::ranges::count(text_.substr(0, parser_.problem_offset), '\n'))
                          : parser_.problem_mark.line;
    return {fmt::format("not valid YAML at line {}: {}", line + 1, parser_.problem)};
  }

  /// A mark counts characters, from after the byte-order mark.
  std::size_t offset_of(const yaml_mark_t& mark) {
    const auto is_inside_character = [&] {
      return byte_ < text_.size() && (static_cast<unsigned char>(text_[byte_]) & 0xc0U) == 0x80U;
    };
    for (; character_ < mark.index && byte_ < text_.size(); ++character_) {
      for (++byte_; is_inside_character();) ++byte_;
    }
    for (; character_ > mark.index; --character_) {
      for (--byte_; is_inside_character();) --byte_;
    }
    return byte_;
  }

  YamlNode node(YamlNode::Kind kind, YamlNode::Style style, const yaml_char_t* anchor = nullptr,
                const yaml_char_t* tag = nullptr) {
    return {.kind = kind,
            .style = style,
            .has_anchor = anchor != nullptr,
            .has_tag = tag != nullptr,
            .begin = offset_of(event_.start_mark),
            .end = offset_of(event_.end_mark),
            .line = event_.start_mark.line,
            .column = event_.start_mark.column};
  }

  void open(YamlNode::Kind kind, const auto& start, bool is_flow) {
    open_.push_back(node(kind, is_flow ? YamlNode::Style::flow : YamlNode::Style::block,
                         start.anchor, start.tag));
  }

  void close() {
    auto closed = std::move(open_.back());
    open_.pop_back();
    closed.end = closed.style == YamlNode::Style::flow ? offset_of(event_.end_mark)
                                                       : closed.children.back().end;
    add(std::move(closed));
  }

  YamlNode& add(YamlNode added) {
    if (open_.empty()) return trees_.back().root = std::move(added);
    return open_.back().children.emplace_back(std::move(added));
  }

  void take_event() {
    using enum YamlNode::Kind;
    const auto& data = event_.data;
    switch (event_.type) {
      case YAML_DOCUMENT_START_EVENT:
        trees_.push_back({.begin = trees_.empty() ? 0 : trees_.back().end});
        break;
      case YAML_DOCUMENT_END_EVENT:
        trees_.back().end = offset_of(event_.end_mark);
        break;
      case YAML_MAPPING_START_EVENT:
        open(mapping, data.mapping_start, data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
        break;
      case YAML_SEQUENCE_START_EVENT:
        open(sequence, data.sequence_start, data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
        break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        close();
        break;
      case YAML_ALIAS_EVENT:
        add(node(alias, YamlNode::Style::plain));
        break;
      case YAML_SCALAR_EVENT:
        add(node(scalar, style_of(data.scalar.style), data.scalar.anchor, data.scalar.tag))
            .scalar.assign(reinterpret_cast<const char*>(data.scalar.value), data.scalar.length);
        break;
      default:
        break;
    }
  }

  std::string_view text_;
  /// The same place, in two units.
  std::size_t byte_ = 0;
  std::size_t character_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::vector<YamlNode> open_;
  std::vector<YamlTree> trees_;
};

}  // namespace

bool YamlNode::is_null() const {
  constexpr std::array<std::string_view, 5> spellings{"", "~", "null", "Null", "NULL"};
  return kind == Kind::scalar && style == Style::plain && std::ranges::count(spellings, scalar) > 0;
}

const YamlNode& YamlNode::last_leaf() const {
  const auto* leaf = this;
  while (leaf->style == Style::block && !leaf->children.empty()) leaf = &leaf->children.back();
  return *leaf;
}

Result<std::vector<YamlTree>> parse_trees(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return fail("it is UTF-16; save it as UTF-8");
  return TreeParser{text}.parse();
}

}  // namespace plumb::cli::exporting
