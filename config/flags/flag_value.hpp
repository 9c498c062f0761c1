#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kube/base/quantity.hpp"
#include "kube/base/time.hpp"

namespace plumb::flags {

/// How Go reads and prints a flag of type `T`. `type` is its name in the help, and `expected` ends
/// the sentence "that is not ...".
template <class T>
struct FlagValue;

template <>
struct FlagValue<bool> {
  static constexpr std::string_view type = "BOOL";
  static constexpr std::string_view expected = "true or false";
  static std::optional<bool> parse(std::string_view text);
  static std::string print(bool value) { return fmt::to_string(value); }
};

template <>
struct FlagValue<std::int64_t> {
  static constexpr std::string_view type = "INTEGER";
  static constexpr std::string_view expected = "a 64-bit integer";
  static std::optional<std::int64_t> parse(std::string_view text);
  static std::string print(std::int64_t value) { return std::to_string(value); }
};

template <>
struct FlagValue<double> {
  static constexpr std::string_view type = "NUMBER";
  static constexpr std::string_view expected = "a finite number";
  static std::optional<double> parse(std::string_view text);
  static std::string print(double value) { return fmt::to_string(value); }
};

template <>
struct FlagValue<std::string> {
  static constexpr std::string_view type = "TEXT";
  static constexpr std::string_view expected = "text";
  static std::optional<std::string> parse(std::string_view text) { return std::string{text}; }
  static std::string print(const std::string& value) { return value; }
};

template <>
struct FlagValue<Duration> {
  static constexpr std::string_view type = "DURATION";
  static constexpr std::string_view expected = "a duration, such as 90s or 1h30m";
  static std::optional<Duration> parse(std::string_view text);
  static std::string print(Duration value) { return kube::format_duration(value); }
};

/// An empty string means no quantity.
template <>
struct FlagValue<std::optional<kube::Quantity>> {
  using Value = std::optional<kube::Quantity>;
  static constexpr std::string_view type = "QUANTITY";
  static constexpr std::string_view expected = "a quantity, such as 500m or 2Gi";
  static std::optional<Value> parse(std::string_view text);
  static std::string print(const Value& value) { return value ? value->str() : ""; }
};

}  // namespace plumb::flags
