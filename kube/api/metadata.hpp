#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kube/api/name.hpp"
#include "kube/api/shared_list.hpp"
#include "kube/api/time.hpp"

namespace plumb::kube {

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

/// Labels or annotations.
class StringMap {
 public:
  using Entry = std::pair<Name, Name>;

  StringMap() = default;
  explicit StringMap(std::vector<Entry> entries);
  StringMap(std::initializer_list<std::pair<std::string_view, std::string_view>> entries);

  /// Valid for as long as the map.
  std::optional<std::string_view> find(std::string_view key) const;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }

  void share_if_equal(const StringMap& other) { entries_.share_if_equal(other.entries_); }

  bool operator==(const StringMap&) const = default;
  std::strong_ordering operator<=>(const StringMap& other) const {
    return std::lexicographical_compare_three_way(begin(), end(), other.begin(), other.end());
  }

 private:
  SharedList<Entry> entries_;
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
