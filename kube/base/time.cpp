#include "kube/base/time.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "kube/base/scanner.hpp"

namespace plumb::kube {
namespace {

namespace chrono = std::chrono;

struct DurationUnit {
  std::string_view suffix;
  Duration length;
};

// `ms` comes before `m`, so that the longer suffix is tried first.
constexpr std::array<DurationUnit, 8> duration_units{{{"ns", 1ns},
                                                      {"us", 1us},
                                                      {"\u00b5s", 1us},
                                                      {"\u03bcs", 1us},
                                                      {"ms", 1ms},
                                                      {"s", 1s},
                                                      {"m", 1min},
                                                      {"h", 1h}}};

/// The part of `unit` that the digits after a decimal point stand for, rounded down.
Duration fraction_of(Duration unit, std::string_view digits) {
  Duration part{};
  for (const char digit : std::views::reverse(digits)) part = (part + unit * (digit - '0')) / 10;
  return part;
}

/// Whether `text` has a digit wherever `shape` has a 0, and the same character elsewhere.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char got, char wanted) {
    return wanted == '0' ? is_digit(got) : got == wanted;
  });
}

int number_at(std::string_view text, std::size_t start, std::size_t length) {
  return parse_integer<int>(text.substr(start, length)).value_or(0);
}

std::optional<Duration> parse_zone(std::string_view zone) {
  if (zone == "Z") return 0s;
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return std::nullopt;
  const Duration offset = 1h * number_at(zone, 1, 2) + 1min * number_at(zone, 4, 2);
  return zone.front() == '-' ? -offset : offset;
}

std::string format_seconds(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date{day};
  const chrono::hh_mm_ss clock{chrono::floor<chrono::seconds>(time - day)};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

/// `nanos` counted in units of 10^`digits`, with no trailing zeros after the point.
std::string in_decimal_units(std::uint64_t nanos, std::size_t digits) {
  auto text = fmt::format("{:0{}}", nanos, digits + 1);
  text.insert(text.size() - digits, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace

Result<std::optional<Time>> parse_time(std::string_view text) {
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  const auto invalid = [&] { return fail("{:?} is not an RFC 3339 time", text); };
  if (!has_shape(text.substr(0, shape.size()), shape)) return invalid();

  Scanner tail{text.substr(shape.size())};
  const auto fraction = tail.skip(".") ? fraction_of(1s, tail.take_while(is_digit)) : 0s;
  const auto zone = parse_zone(tail.rest());
  const auto date =
      chrono::year{number_at(text, 0, 4)} / number_at(text, 5, 2) / number_at(text, 8, 2);
  const chrono::hours hour{number_at(text, 11, 2)};
  const chrono::minutes minute{number_at(text, 14, 2)};
  const chrono::seconds second{number_at(text, 17, 2)};
  if (!zone || !date.ok() || hour >= 24h || minute >= 60min || second >= 60s) return invalid();

  if (date.year() < 1970y) return std::nullopt;
  if (date.year() >= 2200y) return fail("{:?} is too far in the future", text);
  return chrono::sys_days{date} + hour + minute + second + fraction - *zone;
}

std::string format_time(Time time) { return format_seconds(time) + "Z"; }

std::string format_micro_time(Time time) {
  return fmt::format("{}.{:06}Z", format_seconds(time), time.time_since_epoch() % 1s / 1us);
}

Result<Duration> parse_duration(std::string_view text) {
  Scanner input{text};
  const bool negative = input.take_sign();
  if (input.rest() == "0") return 0s;

  Int128 total = 0;
  do {
    const auto whole = input.take_while(is_digit);
    const auto fraction = input.skip(".") ? input.take_while(is_digit) : "";
    const auto* unit = std::ranges::find_if(
        duration_units, [&](const DurationUnit& known) { return input.skip(known.suffix); });
    if ((whole.empty() && fraction.empty()) || unit == duration_units.end()) {
      return fail("{:?} is not a duration such as 90s or 1h30m", text);
    }
    const auto count = whole.empty() ? 0 : parse_integer<std::int64_t>(whole);
    total += Int128{count.value_or(0)} * unit->length.count();
    total += fraction_of(unit->length, fraction).count();
    if (!count || total > std::numeric_limits<Duration::rep>::max()) {
      return fail("{:?} is too long a duration", text);
    }
  } while (!input.done());
  return Duration{static_cast<Duration::rep>(negative ? -total : total)};
}

std::string format_duration(Duration span) {
  if (span == 0s) return "0s";
  if (span == Duration::min()) span += 1ns;
  const std::string sign = span < 0s ? "-" : "";
  span = chrono::abs(span);
  const auto nanos = [](Duration part) { return static_cast<std::uint64_t>(part.count()); };
  if (span < 1us) return fmt::format("{}{}ns", sign, span.count());
  if (span < 1ms) return sign + in_decimal_units(nanos(span), 3) + "\u00b5s";
  if (span < 1s) return sign + in_decimal_units(nanos(span), 6) + "ms";
  const auto seconds = in_decimal_units(nanos(span % 1min), 9);
  if (span < 1min) return fmt::format("{}{}s", sign, seconds);
  if (span < 1h) return fmt::format("{}{}m{}s", sign, span / 1min, seconds);
  return fmt::format("{}{}h{}m{}s", sign, span / 1h, span % 1h / 1min, seconds);
}

}  // namespace plumb::kube
