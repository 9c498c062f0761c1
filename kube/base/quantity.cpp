#include "kube/base/quantity.hpp"

#include <array>
#include <limits>
#include <ranges>

namespace plumb::kube {
namespace {

constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "",  "k",
                                                            "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binary_suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

constexpr Int128 nanos_per_unit = 1'000'000'000;
constexpr Int128 nanos_per_milli = 1'000'000;
constexpr Int128 int64_max = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t most_digits = 37;
constexpr std::size_t longest_quantity = 128;

struct Suffix {
  Notation notation;
  std::int64_t power_of_ten = 0;
  std::int64_t power_of_1024 = 0;
};

std::optional<Suffix> parse_suffix(std::string_view text) {
  if (const auto* at = std::ranges::find(decimal_suffixes, text); at != decimal_suffixes.end()) {
    return Suffix{Notation::decimal, 3 * (at - decimal_suffixes.begin()) - 9};
  }
  if (const auto* at = std::ranges::find(binary_suffixes, text); at != binary_suffixes.end()) {
    return Suffix{Notation::binary, 0, at - binary_suffixes.begin()};
  }
  Scanner input{text};
  if (!input.skip("e") && !input.skip("E")) return std::nullopt;
  const bool negative = input.take_sign();
  const auto exponent = parse_integer<std::uint32_t>(input.rest());
  if (!exponent) return std::nullopt;
  return Suffix{Notation::exponent, negative ? -std::int64_t{*exponent} : *exponent};
}

/// Long multiplication, because the digits may be more than any integer holds.
void multiply_by_1024(std::string& digits) {
  int carry = 0;
  for (char& digit : std::views::reverse(digits)) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

/// `digits` × 10^`power`, rounded up; nothing if that is out of range.
std::optional<Int128> scale_digits(std::string_view digits, std::int64_t power) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (digits.empty()) return 0;
  const std::int64_t length = std::ssize(digits) + power;
  if (length > most_digits) return std::nullopt;
  const auto kept = static_cast<std::size_t>(std::max<std::int64_t>(length, 0));
  Int128 value = 0;
  for (std::size_t i = 0; i < kept; ++i) {
    value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  }
  if (digits.find_first_not_of('0', kept) != std::string_view::npos) ++value;
  if (value >= Int128{10'000'000'000'000'000'000U} * 1'000'000'000'000'000'000) return std::nullopt;
  return value;
}

std::int64_t divide_away_from_zero(Int128 nanos, Int128 unit) {
  const Int128 quotient = (nanos + (nanos < 0 ? 1 - unit : unit - 1)) / unit;
  return static_cast<std::int64_t>(std::clamp(quotient, -int64_max, int64_max));
}

/// Divides `value` by `base` as often as it stays whole, at most `most` times; says how often.
std::size_t factor_out(Int128& value, int base, std::size_t most) {
  std::size_t times = 0;
  for (; times < most && value % base == 0; ++times) value /= base;
  return times;
}

}  // namespace

Result<Quantity> Quantity::parse(std::string_view text, bool caps) {
  if (text.size() > longest_quantity) {
    return fail("a quantity is longer than {} characters", longest_quantity);
  }
  Scanner input{text};
  const bool negative = input.take_sign();
  std::string digits{input.take_while(is_digit)};
  const auto fraction = input.skip(".") ? input.take_while(is_digit) : "";
  digits += fraction;
  const auto suffix = parse_suffix(input.rest());
  if (digits.empty() || !suffix) return fail("{:?} is not a quantity such as 250m or 1Gi", text);

  for (auto i = suffix->power_of_1024; i > 0; --i) multiply_by_1024(digits);
  auto nanos = scale_digits(digits, suffix->power_of_ten + 9 - std::ssize(fraction));
  if (suffix->notation == Notation::binary || (caps && !nanos)) {
    constexpr Int128 cap = int64_max * nanos_per_unit;
    nanos = std::min(nanos.value_or(cap), cap);
  }
  if (!nanos) return fail("the quantity {:?} is too large", text);
  return Quantity{negative ? -*nanos : *nanos, suffix->notation};
}

Quantity Quantity::from_units(std::int64_t units, Notation notation) {
  return {units * nanos_per_unit, notation};
}

Quantity Quantity::from_milli(std::int64_t milli, Notation notation) {
  return {milli * nanos_per_milli, notation};
}

std::int64_t Quantity::units() const { return divide_away_from_zero(nanos(), nanos_per_unit); }

std::int64_t Quantity::milli() const { return divide_away_from_zero(nanos(), nanos_per_milli); }

std::string Quantity::str() const {
  Int128 mantissa = nanos();
  if (mantissa == 0) return "0";
  const bool small = mantissa > -1024 * nanos_per_unit && mantissa < 1024 * nanos_per_unit;
  if (notation() == Notation::binary && !small && mantissa % nanos_per_unit == 0) {
    mantissa /= nanos_per_unit;
    const auto suffix = binary_suffixes[factor_out(mantissa, 1024, binary_suffixes.size() - 1)];
    return fmt::format("{}{}", mantissa, suffix);
  }
  if (notation() == Notation::exponent) {
    const auto power = 3 * static_cast<int>(factor_out(mantissa, 1000, most_digits)) - 9;
    return power == 0 ? fmt::format("{}", mantissa) : fmt::format("{}e{}", mantissa, power);
  }
  const auto suffix = decimal_suffixes[factor_out(mantissa, 1000, decimal_suffixes.size() - 1)];
  return fmt::format("{}{}", mantissa, suffix);
}

}  // namespace plumb::kube
