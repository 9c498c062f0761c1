#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace plumb {

/// What the size of a cluster is counted in.
enum class Unit : std::uint8_t { node, core, pod, container };

inline constexpr std::array all_units{Unit::node, Unit::core, Unit::pod, Unit::container};

constexpr std::string_view noun_of(Unit unit) {
  constexpr std::array<std::string_view, all_units.size()> nouns{"node", "core", "pod",
                                                                 "container"};
  return nouns[static_cast<std::size_t>(unit)];
}

template <class T>
struct PerUnit {
  std::array<T, all_units.size()> values{};

  T& operator[](Unit unit) { return values[static_cast<std::size_t>(unit)]; }
  const T& operator[](Unit unit) const { return values[static_cast<std::size_t>(unit)]; }
  bool operator==(const PerUnit&) const = default;
};

/// A count that is not known is absent, never zero.
using ClusterSize = PerUnit<std::optional<std::int64_t>>;

}  // namespace plumb
