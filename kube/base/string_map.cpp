#include "kube/base/string_map.hpp"

#include <algorithm>

namespace plumb::kube {

StringMap::StringMap(std::vector<Entry> entries) {
  std::ranges::sort(entries);
  entries.shrink_to_fit();
  entries_ = std::move(entries);
}

StringMap::StringMap(std::initializer_list<std::pair<std::string_view, std::string_view>> entries)
    : StringMap(std::vector<Entry>(entries.begin(), entries.end())) {}

std::optional<std::string_view> StringMap::find(std::string_view key) const {
  for (const auto& [name, value] : entries_) {
    if (name == key) return value.view();
  }
  return std::nullopt;
}

}  // namespace plumb::kube
