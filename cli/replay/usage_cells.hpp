#pragma once

#include "kube/base/resources.hpp"

// The numbers in a table of usage, as people and programs write them. None is guessed at.
namespace plumb::cli {

/// The size of a unit, in millicores or bytes.
struct UsageUnit {
  double size = 1;

  bool operator==(const UsageUnit&) const = default;
};

inline constexpr PerResource<UsageUnit> base_units{{1000}, {1}};

/// Such as `cores`, `millicores`, `bytes`, `Mi`, `MiB` or `MB`, in any letter case.
std::optional<UsageUnit> unit_named(Resource resource, std::string_view name);

/// With a decimal point or comma, and perhaps in groups of digits.
std::optional<double> any_number(std::string_view text);

/// Whether the cell marks a missing sample, such as `NaN` or `<unknown>`.
bool is_gap(std::string_view cell);

struct UsageSpelling {
  Resource resource = Resource::cpu;
  /// The unit of a number that has none.
  std::optional<UsageUnit> unit;
  /// Semicolons between the columns imply it.
  bool has_decimal_comma = false;
};

/// A number with or without a unit, or a Kubernetes quantity.
Result<Amount> read_usage(std::string_view cell, const UsageSpelling& spelling);

/// Fails if it is negative or impossibly large.
Result<Amount> usage_of(double number, UsageUnit unit);

}  // namespace plumb::cli
