#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "kube/base/name.hpp"
#include "kube/base/shared_list.hpp"

namespace plumb::kube {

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

}  // namespace plumb::kube
