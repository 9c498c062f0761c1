#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "kube/base/result.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::kube {

/// The family of suffixes that a quantity prints with: `262144k`, `250Mi` or `262144e3`.
enum class Notation : std::uint8_t { decimal, binary, exponent };

/// A Kubernetes quantity, exact to 10^-9 and below 10^28. Comparison ignores the notation.
class Quantity {
 public:
  Quantity() = default;

  static Result<Quantity> parse(std::string_view text) { return parse(text, false); }
  /// Clamps a value that is too large instead of failing, so that one huge amount does not make a
  /// stored object unreadable.
  static Result<Quantity> parse_capped(std::string_view text) { return parse(text, true); }
  static Quantity from_units(std::int64_t units, Notation notation = Notation::decimal);
  static Quantity from_milli(std::int64_t milli, Notation notation = Notation::decimal);

  /// Both round away from zero, and stop at the ends of the range.
  std::int64_t units() const;
  std::int64_t milli() const;

  Int128 nanos() const { return packed_ >> 2; }

  Notation notation() const { return static_cast<Notation>(packed_ & 3); }
  bool is_zero() const { return nanos() == 0; }
  bool is_negative() const { return nanos() < 0; }

  /// The canonical spelling.
  std::string str() const;

  bool operator==(const Quantity& other) const { return nanos() == other.nanos(); }
  std::strong_ordering operator<=>(const Quantity& other) const {
    return nanos() <=> other.nanos();
  }

 private:
  static Result<Quantity> parse(std::string_view text, bool caps);

  Quantity(Int128 nanos, Notation notation) : packed_(nanos * 4 + static_cast<int>(notation)) {}

  // A pod holds sixteen of these, so the notation shares the value's word and the word is not
  // padded to its natural alignment.
  __attribute__((packed, aligned(4))) Int128 packed_ = 0;
};

}  // namespace plumb::kube

template <>
struct fmt::formatter<plumb::kube::Quantity> : formatter<std::string_view> {
  auto format(const plumb::kube::Quantity& quantity, format_context& context) const {
    return formatter<std::string_view>::format(quantity.str(), context);
  }
};
