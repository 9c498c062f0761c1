#pragma once

#include <algorithm>
#include <unordered_map>

namespace plumb::sizing {

/// Erases one of the entries under `key`. The index must have it.
template <class Key, class Value>
void erase_under(std::unordered_multimap<Key, Value>& index, const Key& key, const Value& value) {
  const auto [first, last] = index.equal_range(key);
  index.erase(std::find_if(first, last, [&](const auto& one) { return one.second == value; }));
}

}  // namespace plumb::sizing
