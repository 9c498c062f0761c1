#include "kube/base/yaml.hpp"

#include <algorithm>
#include <istream>

#include <yaml.h>

#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"
#include "kube/base/json_text.hpp"
#include "kube/base/unicode.hpp"
#include "kube/base/yaml_builder.hpp"

namespace plumb::kube {
namespace {

using Collection = YamlBuilder::Collection;

std::size_t lines_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

/// Strings are left to Kubernetes to interpret, so only JSON's spellings of numbers count.
std::string typed_scalar(std::string_view text) {
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text) != words.end();
  };
  if (is_among({"", "~", "null", "Null", "NULL"})) return "null";
  if (is_among({"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"}))
    return "true";
  if (is_among({"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"}))
    return "false";
  if (is_digit(text.back()) && (is_digit(text.front()) || text.front() == '-')) {
    if (const auto number = nlohmann::json::parse(text, nullptr, false); number.is_number())
      return number.dump();
  }
  return to_text(text);
}

/// libyaml, of which kubectl's parser is a port.
class YamlEvents {
 public:
  YamlEvents(std::string_view text, std::size_t first_line) : text_(text), first_line_(first_line) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc{};
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  /// False if there is no further document. Throws `DecodeError`.
  bool read_document(YamlBuilder& builder) {
    for (advance(); event_.type != YAML_DOCUMENT_END_EVENT; advance()) {
      if (event_.type == YAML_STREAM_END_EVENT) return false;
      try {
        hand_over(builder);
      } catch (const DecodeError& error) {
        throw DecodeError{
            fmt::format("{}, at line {}", error.what(), first_line_ + event_.start_mark.line)};
      }
    }
    return true;
  }

 private:
  static std::string name_in(const yaml_char_t* name) {
    return name ? reinterpret_cast<const char*>(name) : "";
  }

  void advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc{};
    // libyaml puts the end of the text on a line of its own.
    const bool has_column =
        parser_.error != YAML_READER_ERROR && parser_.problem_mark.line <= lines_in(text_);
    const auto before =
        parser_.error == YAML_READER_ERROR ? text_.substr(0, parser_.problem_offset) : text_;
    const auto place = has_column
                           ? fmt::format("{}, column {}", first_line_ + parser_.problem_mark.line,
                                         parser_.problem_mark.column + 1)
                           : fmt::to_string(first_line_ + lines_in(before));
    throw DecodeError{fmt::format("not valid YAML at line {}: {}", place, parser_.problem)};
  }

  void hand_over(YamlBuilder& builder) const {
    const auto& data = event_.data;
    switch (event_.type) {
      case YAML_MAPPING_START_EVENT:
        builder.open(Collection::mapping, name_in(data.mapping_start.anchor));
        break;
      case YAML_SEQUENCE_START_EVENT:
        builder.open(Collection::sequence, name_in(data.sequence_start.anchor));
        break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        builder.close();
        break;
      case YAML_ALIAS_EVENT:
        builder.alias(name_in(data.alias.anchor));
        break;
      case YAML_SCALAR_EVENT:
        hand_over_scalar(builder);
        break;
      default:
        break;
    }
  }

  void hand_over_scalar(YamlBuilder& builder) const {
    const auto& scalar = event_.data.scalar;
    const std::string_view text{reinterpret_cast<const char*>(scalar.value), scalar.length};
    const auto tag = name_in(scalar.tag);
    const auto anchor = name_in(scalar.anchor);
    const bool is_plain = tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const bool is_typed = is_plain || tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                          tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    if (builder.expects_key() && text == "<<" && (is_plain || tag == "tag:yaml.org,2002:merge")) {
      builder.merge_key();
    } else if (tag == "tag:yaml.org,2002:binary") {
      const auto bytes = decode_base64(text);
      if (!bytes) throw DecodeError{"a !!binary value is not base64"};
      builder.scalar(to_text(*bytes), anchor);
    } else {
      builder.scalar(is_typed && !builder.expects_key() ? typed_scalar(text) : to_text(text),
                     anchor);
    }
  }

  std::string_view text_;
  std::size_t first_line_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// YAML lacks some of JSON's escapes, and has no values that simply follow one another.
class JsonEvents final : public nlohmann::json::json_sax_t, private std::streambuf {
 public:
  explicit JsonEvents(YamlBuilder& builder) : builder_(builder) {}

  /// The length of the JSON object with which `text` starts; 0 if there is none.
  std::size_t read_object(std::string_view text) {
    const auto first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos || text[first] != '{') return 0;
    auto* const start = const_cast<char*>(text.data());
    setg(start, start, start + text.size());
    std::istream stream{this};
    const bool is_json =
        nlohmann::json::sax_parse(stream, this, nlohmann::json::input_format_t::json, false);
    return is_json ? static_cast<std::size_t>(gptr() - start) : 0;
  }

  bool null() override { return add("null"); }
  bool boolean(bool value) override { return add(fmt::to_string(value)); }
  bool number_integer(number_integer_t value) override { return add(fmt::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(fmt::to_string(value)); }
  bool number_float(number_float_t value, const string_t&) override {
    return add(nlohmann::json(value).dump());
  }
  bool string(string_t& text) override { return add(to_text(text)); }
  bool key(string_t& text) override { return string(text); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return open(Collection::mapping); }
  bool start_array(std::size_t) override { return open(Collection::sequence); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    builder_.close();
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override {
    return false;
  }

 private:
  bool add(std::string json) {
    builder_.scalar(std::move(json));
    return true;
  }
  bool open(Collection collection) {
    builder_.open(collection);
    return true;
  }

  YamlBuilder& builder_;
};

class DocumentReader {
 public:
  /// It returns whether to go on.
  using Use = std::function<bool(const YamlDocument&)>;

  DocumentReader(const YamlOptions& options, Use use) : options_(options), use_(std::move(use)) {}

  /// `text` has no `---` but perhaps at its start, unless only its first document is wanted.
  void read(std::string_view text, std::size_t line) try {
    line_ = line;
    for (;;) {
      const auto body = text.substr(text.starts_with("---") ? 3 : 0);
      YamlBuilder builder{options_, 0};
      const auto length = JsonEvents{builder}.read_object(body);
      if (length == 0) break;
      line_ += lines_in(body.substr(0, body.find('{')));
      const auto object = trim(body.substr(0, length));
      if (!use_({object, line_, builder.take()})) return;
      line_ += lines_in(object);
      text = body.substr(length);
    }
    if (!trim(text).empty()) read_yaml(text);
  } catch (const DecodeError& error) {
    use_({text, line_, fail("{}", error.what())});
  }

 private:
  void read_yaml(std::string_view text) {
    // libyaml compares each directive with all before it.
    constexpr std::size_t most_directives = 100;
    if (split(text, "%TAG").size() > most_directives)
      throw DecodeError{fmt::format("it has {} %TAG directives or more", most_directives)};
    YamlEvents events{text, line_};
    // The documents of a stream share one allowance, or many small ones would add up.
    constexpr std::size_t for_one_document = std::size_t{1} << 20;
    for (auto own = text.size();;) {
      const auto borrowed = std::min(shared_allowance_, for_one_document);
      shared_allowance_ -= borrowed;
      YamlBuilder builder{options_, own + borrowed};
      const bool has_document = events.read_document(builder);
      const auto unused = own + borrowed - builder.copied();
      shared_allowance_ += std::min(unused, borrowed);
      own = unused - std::min(unused, borrowed);
      if (!has_document || !use_({text, line_, builder.take()})) return;
    }
  }

  YamlOptions options_;
  Use use_;
  std::size_t line_ = 1;
  std::size_t shared_allowance_ = std::size_t{8} << 20;
};

/// Where the second document starts, or else the end.
std::size_t next_document(std::string_view text) {
  constexpr std::string_view mark = "\n---";
  for (auto at = text.find(mark); at != std::string_view::npos; at = text.find(mark, at + 1)) {
    if (trim(text.substr(at + mark.size(), 1)).empty()) return at + 1;
  }
  return text.size();
}

}  // namespace

Result<std::string> yaml_to_json(const std::string& text, const YamlOptions& options) {
  Result<std::string> first = "null";
  const auto keep = [&](const YamlDocument& document) {
    first = document.json;
    return false;
  };
  DocumentReader{options, keep}.read(valid_utf8(text), 1);
  return first;
}

void for_each_document(std::string_view text, const YamlOptions& options,
                       const std::function<void(const YamlDocument&)>& use) {
  DocumentReader reader{options, [&](const YamlDocument& document) {
                          use(document);
                          return true;
                        }};
  const auto valid = valid_utf8(text);
  std::size_t line = 1;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto part = rest.substr(0, next_document(rest));
    reader.read(part, line);
    line += lines_in(part);
    rest.remove_prefix(part.size());
  }
}

}  // namespace plumb::kube
