#include "kube/api/yaml.hpp"

#include <algorithm>
#include <vector>

#include <nlohmann/json.hpp>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "kube/api/scanner.hpp"

namespace plumb::kube {
namespace {

tl::unexpected<Error> too_deep() { return fail("nested over {} deep", deepest_yaml); }

/// yaml-cpp holds every token of an unclosed bracket in memory before it looks at the depth.
bool has_deep_brackets(std::string_view text) {
  std::size_t depth = 0;
  for (const char c : text) {
    if ((c == '[' || c == '{') && ++depth > deepest_yaml) return true;
    if ((c == ']' || c == '}') && depth > 0) --depth;
  }
  return false;
}

nlohmann::json typed_scalar(const YAML::Node& node) {
  const auto& text = node.Scalar();
  const bool is_plain = node.Tag() == "?";
  if (!is_plain || text.empty()) return text;
  if (bool flag = false; YAML::convert<bool>::decode(node, flag)) return flag;
  if (is_digit(text.back()) && (is_digit(text.front()) || text.front() == '-')) {
    if (auto number = nlohmann::json::parse(text, nullptr, false); number.is_number())
      return number;
  }
  return text;
}

class YamlConversion {
 public:
  YamlConversion(std::size_t budget, const YamlOptions& options)
      : budget_(budget), options_(options) {}

  Result<nlohmann::json> run(const YAML::Node& document) {
    nlohmann::json root;
    steps_.push_back({document, &root, 0});
    while (!steps_.empty()) {
      const Step step = steps_.back();
      steps_.pop_back();
      if (step.depth > deepest_yaml) return too_deep();
      if (step.merges && !step.node.IsMap()) return fail("a merge key needs a mapping");
      convert(step);
      if (spent_ > budget_) return fail("its aliases expand too far");
      if (repeated_) return fail("{:?} is given twice", repeated_->substr(0, 64));
    }
    return root;
  }

 private:
  struct Step {
    YAML::Node node;
    nlohmann::json* into;
    std::size_t depth;
    bool merges = false;
  };

  void convert(const Step& step) {
    if (step.node.IsMap()) {
      convert_mapping(step);
    } else if (step.node.IsSequence()) {
      *step.into = nlohmann::json::array_t(step.node.size());
      auto slot = step.into->begin();
      for (const auto& item : step.node) steps_.push_back({item, &*slot++, step.depth + 1});
      spent_ += step.node.size();
    } else if (step.node.IsScalar()) {
      *step.into = typed_scalar(step.node);
      spent_ += step.node.Scalar().size();
    }
  }

  /// A key that is already there stays, so the mapping's own keys win over those merged in later.
  void convert_mapping(const Step& step) {
    if (!step.merges) *step.into = nlohmann::json::object();
    for (const auto& entry : step.node) {
      const auto& key = entry.first.Scalar();
      spent_ += key.size() + 1;
      if (key == "<<") {
        merge(entry.second, step);
      } else if (const auto [slot, is_new] = step.into->emplace(key, nullptr); is_new) {
        steps_.push_back({entry.second, &*slot, step.depth + 1});
      } else if (options_.refuses_repeated_keys && !step.merges) {
        repeated_ = key;
      }
    }
  }

  void merge(const YAML::Node& sources, const Step& step) {
    if (!sources.IsSequence()) {
      steps_.push_back({sources, step.into, step.depth + 1, true});
      return;
    }
    spent_ += sources.size();
    for (auto index = sources.size(); index-- > 0;) {
      steps_.push_back({sources[index], step.into, step.depth + 1, true});
    }
  }

  std::vector<Step> steps_;
  std::size_t budget_;
  YamlOptions options_;
  std::size_t spent_ = 0;
  std::optional<std::string> repeated_;
};

bool begins_document(std::string_view line) {
  return line.starts_with("---") && (line.size() == 3 || trim(line.substr(3, 1)).empty());
}

}  // namespace

Result<std::string> yaml_to_json(const std::string& text, const YamlOptions& options) try {
  if (has_deep_brackets(text)) return too_deep();
  constexpr std::size_t allowance_for_aliases = std::size_t{256} * 1024;
  const auto json =
      YamlConversion{2 * text.size() + allowance_for_aliases, options}.run(YAML::Load(text));
  if (!json) return fail(json.error());
  return json->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
} catch (const YAML::DeepRecursion&) {
  return too_deep();
} catch (const YAML::Exception& error) {
  return fail("not valid YAML at line {}, column {}", error.mark.line + options.first_line,
              error.mark.column + 1);
}

std::vector<YamlDocument> split_yaml(std::string_view text) {
  std::vector<YamlDocument> documents(1);
  for (int number = 1; const auto line : split(text, "\n")) {
    if (begins_document(line)) documents.push_back({.first_line = number});
    documents.back().text.append(line).push_back('\n');
    ++number;
  }
  return documents;
}

}  // namespace plumb::kube
