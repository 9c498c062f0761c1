#include "bootstrap/commands/replay/usage_cells.hpp"

#include <cmath>

#include "sizing/history/amounts.hpp"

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
    return plain_number(fmt::format("{}.{}", fmt::join(kube::split(whole, mark), ""), fraction));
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

std::optional<double> any_number(std::string_view text) {
  text = without_plus(text);
  if (const auto value = plain_number(text)) return value;
  if (const auto value = with_decimal_comma(text)) return value;
  return spelled_number(text);
}

/// `1,234` is a thousand or one. So is `1.234` of bytes, which have no fractions worth writing.
bool is_ambiguous(Resource resource, std::string_view text, char separator) {
  const auto has_one_group = [&](std::string_view mark) {
    return text.size() <= 7 && is_in_groups(text, mark);
  };
  return resource == Resource::cpu ? separator != ';' && has_one_group(",")
                                   : has_one_group(",") || has_one_group(".");
}

Result<Time> read_date(std::string_view cell) {
  constexpr std::size_t date_length = 10;
  std::string text{cell};
  std::ranges::replace(text, 'z', 'Z');
  if (text.size() > date_length && (text[date_length] == ' ' || text[date_length] == 't')) {
    text[date_length] = 'T';
  }
  if (const auto time = kube::parse_time(text); time && *time) return **time;
  if (kube::parse_time(text + "Z") && !text.empty()) {
    return fail("{:?} has no time zone; add Z or an offset such as +02:00", cell);
  }
  return fail("{:?} is not Unix seconds or milliseconds, nor RFC 3339 such as 2026-01-02T03:04:05Z",
              cell);
}

}  // namespace

Result<Time> read_timestamp(std::string_view cell) {
  // As seconds the first is in 2200. As milliseconds the second is in 2001. A date written as
  // 202601021200 falls between them.
  constexpr double most_seconds = 7.25e9;
  constexpr double least_milliseconds = 1e12;
  const auto number = any_number(cell);
  if (!number) return read_date(cell);
  const bool is_seconds = *number < least_milliseconds;
  const double milliseconds = is_seconds ? *number * 1000 : *number;
  if (milliseconds < 0 || milliseconds > most_seconds * 1000) {
    return fail("{:?} is out of range for Unix seconds and for milliseconds", cell);
  }
  return Time{std::chrono::milliseconds{std::llround(milliseconds)}};
}

Result<Amount> read_usage(Resource resource, std::string_view cell, char separator) {
  if (is_ambiguous(resource, without_plus(cell), separator)) {
    return fail("{:?} could be thousands or a fraction; write {}", cell,
                resource == Resource::cpu ? "a decimal point" : "whole bytes without separators");
  }
  auto amount = any_number(cell);
  if (amount && resource == Resource::cpu) *amount *= 1000;
  if (!amount) {
    const auto quantity = kube::Quantity::parse(cell);
    if (!quantity || std::ranges::none_of(cell, kube::is_digit)) {
      return fail("{:?} is not a number", cell);
    }
    amount = static_cast<double>(kube::amount_of(resource, *quantity).value);
  }
  if (*amount < 0) return fail("{:?} is negative", cell);
  if (*amount > static_cast<double>(sizing::largest_estimate.value)) {
    return fail("{:?} is too large", cell);
  }
  return Amount{std::llround(*amount)};
}

}  // namespace plumb::cli
