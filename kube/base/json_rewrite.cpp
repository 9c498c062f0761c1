#include "kube/base/json_rewrite.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include "kube/base/scanner.hpp"

namespace plumb::kube {
namespace {

/// The first string, number or other character.
std::string_view first_token(std::string_view json) {
  std::size_t end = 1;
  if (json.front() == '"') {
    while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2U : 1U;
    ++end;
  } else if (json.front() == '-' || is_digit(json.front())) {
    end = json.find_first_not_of("+-.0123456789Ee");
  }
  return json.substr(0, end);
}

std::string readable_number(std::string_view token) {
  std::string text{token};
  if (parse_integer<std::int64_t>(token)) return text;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0') return text;
  if (std::isinf(value))
    return fmt::to_string(std::copysign(std::numeric_limits<double>::max(), value));
  return token.find_first_of(".Ee") == std::string_view::npos ? text + ".0" : text;
}

}  // namespace

std::string within_parser_limits(std::string_view json, std::size_t deepest) {
  std::string rewritten;
  rewritten.reserve(json.size());
  std::size_t depth = 0;
  while (!json.empty()) {
    const auto token = first_token(json);
    json.remove_prefix(token.size());
    if ((token == "{" || token == "[") && depth++ == deepest) rewritten += "null";
    if (depth <= deepest) {
      const bool is_number = token.front() != '"' && is_digit(token.back());
      rewritten += is_number ? readable_number(token) : token;
    }
    if ((token == "}" || token == "]") && depth > 0) --depth;
  }
  return rewritten;
}

}  // namespace plumb::kube
