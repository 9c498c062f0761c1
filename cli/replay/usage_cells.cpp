#include "cli/replay/usage_cells.hpp"

#include <cmath>

#include "kube/base/text.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Such as `1,234` or `12,345,678`, but not `0,123`.
bool is_in_groups(std::string_view text, std::string_view mark) {
  const auto first = text.find(mark);
  if (first == 0 || first > 3 || text.front() == '0') return false;
  const auto groups = kube::split(text, mark);
  const auto is_digits = [](auto group) { return std::ranges::all_of(group, kube::is_digit); };
  return std::ranges::all_of(groups, is_digits) &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](auto group) { return group.size() == 3; });
}

/// Nothing unless the text has a decimal comma or groups of digits.
std::optional<double> spelled_number(std::string_view text) {
  for (const std::string_view mark : {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    const auto decimal =
        mark == "." ? text.rfind(',') : text.find_last_of(mark == "," ? "." : ".,");
    const auto whole = text.substr(0, decimal);
    if (!is_in_groups(whole, mark)) continue;
    const auto fraction = decimal == std::string_view::npos ? "0" : text.substr(decimal + 1);
    return plain_number(fmt::format("{}.{}", kube::replace_all(whole, mark, ""), fraction));
  }
  return std::nullopt;
}

std::optional<double> with_decimal_comma(std::string_view text) {
  std::string copy{text};
  std::ranges::replace(copy, ',', '.');
  return plain_number(copy);
}

std::string_view without_plus(std::string_view text) {
  return text.substr(text.starts_with('+') ? 1 : 0);
}

bool has_one_group(std::string_view number, std::string_view mark) {
  return number.size() <= 7 && is_in_groups(number, mark);
}

/// `1,234` is a thousand or one. So is `1.234` of bytes or millicores, which are written whole.
bool is_ambiguous(std::string_view number, UsageUnit unit, const UsageSpelling& spelling) {
  number = without_plus(number);
  if (unit.size <= 1) return has_one_group(number, ",") || has_one_group(number, ".");
  if (!spelling.has_decimal_comma) return has_one_group(number, ",");
  constexpr double gigabyte = 1e9;
  return spelling.resource == Resource::memory && unit.size < gigabyte &&
         has_one_group(number, ".");
}

std::optional<UsageUnit> cpu_unit_named(std::string_view name) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({{"core", 1000},
                                                                             {"cpu", 1000},
                                                                             {"vcpu", 1000},
                                                                             {"m", 1},
                                                                             {"milli", 1},
                                                                             {"millicore", 1},
                                                                             {"millicpu", 1},
                                                                             {"mcore", 1},
                                                                             {"mcpu", 1},
                                                                             {"nanocore", 1e-6}});
  if (name.size() > 2 && name.ends_with('s')) name.remove_suffix(1);
  for (const auto& [known, size] : units) {
    if (name == known) return UsageUnit{size};
  }
  return std::nullopt;
}

std::optional<UsageUnit> memory_unit_named(std::string_view name) {
  if (name == "b" || name == "byte" || name == "bytes") return UsageUnit{1};
  const auto power = name.empty() ? std::string_view::npos : std::string_view{"kmgt"}.find(name[0]);
  if (power == std::string_view::npos) return std::nullopt;
  const auto rest = name.substr(1);
  if (rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return UsageUnit{std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1))};
}

/// Grafana's unit `short` writes 524 Mil.
std::optional<UsageUnit> scaled_unit(std::string_view suffix, std::optional<UsageUnit> unit) {
  constexpr auto factors =
      std::to_array<std::pair<std::string_view, double>>({{"K", 1e3}, {"Mil", 1e6}, {"Bil", 1e9}});
  for (const auto& [known, factor] : factors) {
    if (unit && suffix == known) return UsageUnit{unit->size * factor};
  }
  return std::nullopt;
}

/// Without the spaces of any width that end it.
std::string_view before_spaces(std::string_view text) {
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (text.ends_with(space)) text.remove_suffix(space.size());
  }
  return kube::trim(text);
}

Result<Amount> read_quantity(std::string_view text, Resource resource) {
  const auto quantity = kube::Quantity::parse(text);
  if (!quantity) return fail("is not a number with a known unit");
  const auto amount = static_cast<double>(kube::amount_of(resource, *quantity).value);
  // Kubernetes means a thousandth of a byte, and Docker and Java a mebibyte.
  if (resource == Resource::memory && text.ends_with('m') && amount > 0 && amount < 1024)
    return fail("is less than 1Ki; write Mi if that is meant");
  return usage_of(amount, {1});
}

Result<Amount> amount_in_cell(std::string_view cell, const UsageSpelling& spelling) {
  const auto resource = spelling.resource;
  const auto last_digit = cell.find_last_of("0123456789");
  if (last_digit == std::string_view::npos) return fail("is not a number");
  const auto letters =
      std::min(cell.size(), cell.find_first_not_of(" .\u00a0\u202f", last_digit + 1));
  const auto digits = before_spaces(cell.substr(0, letters));
  const auto suffix = cell.substr(letters);
  const auto number = any_number(digits);
  if (!number) return fail("is not a number");
  if (*number == 0 && suffix.empty()) return Amount{};

  auto unit = suffix.empty() ? spelling.unit : unit_named(resource, suffix);
  if (!unit) unit = scaled_unit(suffix, spelling.unit);
  if (!unit && (suffix.empty() || scaled_unit(suffix, UsageUnit{}))) {
    return fail("has no unit; give --{}-unit={}", name_of(resource),
                resource == Resource::cpu ? "cores or millicores" : "bytes, Ki, Mi or Gi");
  }
  if (!unit) return read_quantity(fmt::format("{}{}", digits, suffix), resource);
  if (is_ambiguous(digits, *unit, spelling)) {
    return fail("could be thousands or a fraction; write {}",
                unit->size <= 1 || spelling.has_decimal_comma ? "a whole number without separators"
                                                              : "a decimal point");
  }
  return usage_of(*number, *unit);
}

}  // namespace

std::optional<double> any_number(std::string_view text) {
  text = without_plus(text);
  if (const auto value = plain_number(text)) return value;
  if (const auto value = with_decimal_comma(text)) return value;
  return spelled_number(text);
}

std::optional<UsageUnit> unit_named(Resource resource, std::string_view name) {
  const auto small = kube::lower_case(name);
  return resource == Resource::cpu ? cpu_unit_named(small) : memory_unit_named(small);
}

bool is_gap(std::string_view cell) {
  constexpr auto gaps = std::to_array<std::string_view>(
      {"", "-", "nan", "null", "none", "undefined", "na", "n/a", "#n/a", "<unknown>", "<none>"});
  if (!cell.empty() && kube::is_digit(cell.front())) return false;
  return std::ranges::count(gaps, kube::lower_case(cell)) > 0;
}

Result<Amount> usage_of(double number, UsageUnit unit) {
  const auto amount = number * unit.size;
  if (amount < 0) return fail("is negative");
  if (amount > static_cast<double>(sizing::largest_estimate.value)) return fail("is too large");
  return Amount{std::llround(amount)};
}

Result<Amount> read_usage(std::string_view cell, const UsageSpelling& spelling) {
  auto amount = amount_in_cell(cell, spelling);
  if (amount) return amount;
  return fail("{:?} {}", cell.substr(0, 64), amount.error().message);
}

}  // namespace plumb::cli
