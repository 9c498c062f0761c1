#include "kube/base/text.hpp"

#include <locale>

#include <fmt/format.h>

#include "kube/base/scanner.hpp"

namespace plumb::kube {

std::string lower_case(std::string_view text) {
  static const auto& ascii = std::use_facet<std::ctype<char>>(std::locale::classic());
  std::string lower{text};
  ascii.tolower(lower.data(), lower.data() + lower.size());
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper{text};
  for (char& c : upper) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return upper;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return fmt::to_string(fmt::join(split(text, from), to));
}

std::size_t count_characters(std::string_view text) {
  const auto starts_character = [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  for (const auto word : split(text, " ")) {
    if (lines.empty() || count_characters(lines.back()) + 1 + count_characters(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

bool fits_in_header(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

}  // namespace plumb::kube
