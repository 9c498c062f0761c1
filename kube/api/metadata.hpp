#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kube/base/name.hpp"
#include "kube/base/string_map.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

class Json;

/// Where an object of a known kind is found.
struct ObjectKey {
  Name ns;
  Name name;

  auto operator<=>(const ObjectKey&) const = default;
};

/// An owner or a target, in the namespace of the object that refers to it.
struct ObjectRef {
  Name group;
  Name kind;
  Name name;

  /// Ignores the version. A built-in workload kind under a retired or misspelt group, such as a
  /// Deployment in `extensions/v1beta1` or `app/v1`, gets its real group.
  static ObjectRef from(std::string_view api_version, std::string_view kind, std::string_view name);

  auto operator<=>(const ObjectRef&) const = default;
};

/// Opaque: it can be handed back or tested for equality, never ordered.
using ResourceVersion = std::string;

struct Metadata {
  ObjectKey key;
  Name uid;
  ResourceVersion version;
  std::int64_t generation = 0;
  Time created;
  bool deleting = false;

  bool operator==(const Metadata&) const = default;
};

/// Both read an object's `metadata`.
Metadata decode_metadata(const Json& metadata);
std::optional<ObjectRef> decode_controller(const Json& metadata);

}  // namespace plumb::kube

template <>
struct std::hash<plumb::kube::ObjectKey> {
  std::size_t operator()(const plumb::kube::ObjectKey& key) const noexcept {
    return key.ns.hash() * 31 + key.name.hash();
  }
};

template <>
struct fmt::formatter<plumb::kube::ObjectKey> : formatter<std::string_view> {
  static auto format(const plumb::kube::ObjectKey& key, format_context& context) {
    return fmt::format_to(context.out(), "{}/{}", key.ns, key.name);
  }
};

template <>
struct fmt::formatter<plumb::kube::ObjectRef> : formatter<std::string_view> {
  static auto format(const plumb::kube::ObjectRef& ref, format_context& context) {
    return fmt::format_to(context.out(), "{}/{}", ref.kind, ref.name);
  }
};
