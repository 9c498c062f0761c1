#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "kube/base/quantity.hpp"

namespace plumb {

enum class Resource : std::uint8_t { cpu, memory };

constexpr std::array all_resources{Resource::cpu, Resource::memory};

constexpr std::string_view name_of(Resource resource) {
  return resource == Resource::cpu ? "cpu" : "memory";
}

constexpr std::optional<Resource> resource_named(std::string_view name) {
  for (const auto resource : all_resources) {
    if (name == name_of(resource)) return resource;
  }
  return std::nullopt;
}

template <class T>
struct PerResource {
  T cpu{};
  T memory{};

  constexpr T& operator[](Resource which) { return which == Resource::cpu ? cpu : memory; }
  constexpr const T& operator[](Resource which) const {
    return which == Resource::cpu ? cpu : memory;
  }
  bool operator==(const PerResource&) const = default;
};

/// Millicores of CPU or bytes of memory. All sizes are computed in these units.
struct Amount {
  std::int64_t value = 0;

  auto operator<=>(const Amount&) const = default;
};

namespace kube {

/// The two resources that Plumb sizes. Any other is dropped when an object is decoded.
using ResourceList = PerResource<std::optional<Quantity>>;

struct Requirements {
  ResourceList requests;
  ResourceList limits;

  bool operator==(const Requirements&) const = default;
};

/// Rounds up to a millicore or a byte.
inline Amount amount_of(Resource resource, const Quantity& quantity) {
  return {resource == Resource::cpu ? quantity.milli() : quantity.units()};
}

/// Zero if the list lacks the resource.
inline Amount amount_in(const ResourceList& list, Resource resource) {
  return list[resource] ? amount_of(resource, *list[resource]) : Amount{};
}

inline Quantity quantity_of(Resource resource, Amount amount, Notation notation) {
  return resource == Resource::cpu ? Quantity::from_milli(amount.value, notation)
                                   : Quantity::from_units(amount.value, notation);
}

/// In the customary notation: decimal for CPU, binary for memory.
inline Quantity quantity_of(Resource resource, Amount amount) {
  return quantity_of(resource, amount,
                     resource == Resource::cpu ? Notation::decimal : Notation::binary);
}

}  // namespace kube
}  // namespace plumb
