#include "cli/plan/policy_schema.hpp"

#include <regex>
#include <set>

#include <nlohmann/json.hpp>

#include "embedded/sizingpolicies_yaml.hpp"
#include "kube/base/nearest.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::plan {
namespace {

using nlohmann::json;

const json& spec_schema() {
  static const json schema =
      json::parse(kube::yaml_to_json(std::string{embedded::sizingpolicies_yaml}).value())
          .at("/spec/versions/0/schema/openAPIV3Schema/properties/spec"_json_pointer);
  return schema;
}

std::string excerpt(const json& value) {
  constexpr std::size_t longest = 80;
  const auto text = value.dump(-1, ' ', true, json::error_handler_t::replace);
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

// NOLINTBEGIN(misc-no-recursion): it goes only as deep as the schema.
class SchemaCheck {
 public:
  SchemaErrors errors;

  void check(const json& value, const json& schema, const std::string& path) {
    // The API server drops a field that is null.
    if (value.is_null() || !check_type(value, schema, path)) return;
    if (value.is_object()) check_fields(value, schema, path);
    if (value.is_array()) check_items(value, schema, path);
    if (value.is_string()) check_text(value, schema, path);
    if (value.is_number()) check_number(value, schema, path);
  }

 private:
  void add(const std::string& path, std::string_view problem) {
    constexpr std::size_t most = 20;
    if (errors.structure.size() < most)
      errors.structure.push_back({fmt::format("{}: {}", path, problem)});
  }

  bool check_type(const json& value, const json& schema, const std::string& path) {
    const std::string type = schema.value("type", "string or an integer");
    const std::string_view own = value.is_number_integer() ? "integer" : value.type_name();
    if (type.find(own) != std::string::npos) return true;
    std::string_view hint;
    if (type == "string" && value.is_number() && !schema.contains("pattern"))
      hint = "; put it in quotes";
    if (type == "string" && value.is_boolean())
      hint = R"(; write "Off" in quotes, or YAML reads it as false)";
    add(path, fmt::format("must be {} {}, not {}{}", type.starts_with('s') ? "a" : "an", type,
                          excerpt(value), hint));
    return false;
  }

  void check_fields(const json& object, const json& schema, const std::string& path) {
    const auto known = schema.value("properties", json::object());
    for (const auto& [name, value] : object.items()) {
      const auto field = fmt::format("{}.{}", path, name.substr(0, 80));
      if (known.contains(name)) {
        check(value, known[name], field);
      } else if (schema.contains("additionalProperties")) {
        check(value, schema["additionalProperties"], field);
      } else {
        add_unknown(field, name, known);
      }
    }
    for (const std::string name : schema.value("required", json::array())) {
      if (object.value(name, json{}).is_null())
        add(fmt::format("{}.{}", path, name), "is required");
    }
  }

  void add_unknown(const std::string& path, std::string_view name, const json& known) {
    std::vector<std::string_view> names;
    for (const auto& [key, schema] : known.get_ref<const json::object_t&>())
      names.emplace_back(key);
    const auto meant = kube::nearest(name.substr(0, 80), names);
    add(path, meant ? fmt::format("unknown field; did you mean {}?", *meant)
                    : fmt::format("unknown field; use {}", fmt::join(names, ", ")));
  }

  void check_items(const json& array, const json& schema, const std::string& path) {
    if (array.size() < schema.value("minItems", 0U)) add(path, "is empty; leave it out instead");
    if (const auto most = schema.value("maxItems", array.size()); array.size() > most) {
      add(path, fmt::format("has more than {} items", most));
      return;
    }
    std::set<json> seen;
    for (std::size_t index = 0; index < array.size(); ++index) {
      const auto item = fmt::format("{}[{}]", path, index);
      if (array[index].is_null()) add(item, "is empty");
      if (schema.contains("x-kubernetes-list-type") && !seen.insert(array[index]).second)
        add(item, "repeats " + excerpt(array[index]));
      check(array[index], schema["items"], item);
    }
  }

  void check_text(const json& value, const json& schema, const std::string& path) {
    const auto& text = value.get_ref<const std::string&>();
    // This also bounds the recursion of std::regex.
    constexpr std::size_t longest_of_any_field = 1000;
    if (const auto most = schema.value("maxLength", longest_of_any_field); text.size() > most) {
      add(path, fmt::format("has more than {} characters", most));
    } else if (const std::vector<std::string> allowed = schema.value("enum", json::array());
               !allowed.empty() && std::ranges::count(allowed, text) == 0) {
      add(path, fmt::format("{} is not one of {}", excerpt(value), fmt::join(allowed, ", ")));
    } else if (const std::string pattern = schema.value("pattern", "");
               !std::regex_search(text, std::regex{pattern})) {
      if (schema.contains("x-kubernetes-int-or-string"))
        add(path, excerpt(value) + " is not a quantity such as 250m or 1Gi");
      errors.patterns.push_back(
          {fmt::format("{}: {} does not match {}", path, excerpt(value), pattern)});
    }
  }

  void check_number(const json& number, const json& schema, const std::string& path) {
    const double widest = schema.value("format", "") == "int32"
                              ? std::numeric_limits<std::int32_t>::max()
                              : static_cast<double>(std::numeric_limits<std::int64_t>::max());
    if (const auto least = schema.value("minimum", -widest - 1); number < least)
      add(path, fmt::format("must be at least {:.0f}, not {}", least, excerpt(number)));
    if (const auto most = schema.value("maximum", widest); number > most)
      add(path, fmt::format("must be at most {:.0f}, not {}", most, excerpt(number)));
  }
};
// NOLINTEND(misc-no-recursion)

}  // namespace

SchemaErrors check_against_crd(const nlohmann::json& spec) {
  SchemaCheck check;
  check.check(spec, spec_schema(), "spec");
  return std::move(check.errors);
}

}  // namespace plumb::cli::plan
