#include "config/flags/flag_value.hpp"

#include <cmath>

namespace plumb::flags {
namespace {

/// Go allows an underscore between digits, and after the prefix of a base.
std::optional<std::string> without_underscores(std::string_view digits, bool follows_prefix) {
  const bool misplaced = (digits.starts_with('_') && !follows_prefix) || digits.ends_with('_') ||
                         digits.find("__") != std::string_view::npos;
  if (misplaced) return std::nullopt;
  std::string plain{digits};
  std::erase(plain, '_');
  return plain;
}

int take_base(kube::Scanner& scanner) {
  if (scanner.skip("0x") || scanner.skip("0X")) return 16;
  if (scanner.skip("0b") || scanner.skip("0B")) return 2;
  if (scanner.skip("0o") || scanner.skip("0O")) return 8;
  return scanner.rest() != "0" && scanner.skip("0") ? 8 : 10;
}

}  // namespace

std::optional<bool> FlagValue<bool>::parse(std::string_view text) {
  for (const auto* word : {"1", "t", "T", "true", "TRUE", "True"}) {
    if (text == word) return true;
  }
  for (const auto* word : {"0", "f", "F", "false", "FALSE", "False"}) {
    if (text == word) return false;
  }
  return std::nullopt;
}

std::optional<std::int64_t> FlagValue<std::int64_t>::parse(std::string_view text) {
  kube::Scanner scanner{text};
  const bool negative = scanner.take_sign();
  const int base = take_base(scanner);
  const auto digits = without_underscores(scanner.rest(), base != 10);
  if (!digits || digits->starts_with('-')) return std::nullopt;
  return kube::parse_integer<std::int64_t>((negative ? "-" : "") + *digits, base);
}

std::optional<double> FlagValue<double>::parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<Duration> FlagValue<Duration>::parse(std::string_view text) {
  const auto span = kube::parse_duration(text);
  return span ? std::optional{*span} : std::nullopt;
}

auto FlagValue<std::optional<kube::Quantity>>::parse(std::string_view text)
    -> std::optional<Value> {
  if (text.empty()) return std::make_optional(Value{});
  const auto quantity = kube::Quantity::parse(text);
  return quantity ? std::make_optional(Value{*quantity}) : std::nullopt;
}

}  // namespace plumb::flags
