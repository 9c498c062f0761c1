#include "kube/base/name.hpp"

#include <cstring>
#include <mutex>
#include <new>

#include <boost/unordered/unordered_flat_set.hpp>

namespace plumb {

namespace {

struct HashedText {
  std::string_view text;
  std::size_t hash;
};

struct EntryHash {
  using is_transparent = void;
  std::size_t operator()(const Name::Entry* entry) const { return entry->hash; }
  std::size_t operator()(const HashedText& wanted) const { return wanted.hash; }
};

struct EntryEqual {
  using is_transparent = void;
  bool operator()(const Name::Entry* a, const Name::Entry* b) const { return a == b; }
  bool operator()(const HashedText& a, const Name::Entry* b) const { return a.text == b->text(); }
};

struct NameTable {
  std::mutex mutex;
  boost::unordered_flat_set<Name::Entry*, EntryHash, EntryEqual> entries;
};

/// Never destroyed: names in other static objects may outlive it.
NameTable& name_table() {
  static auto* const table = new NameTable;
  return *table;
}

}  // namespace

Name::Name(std::string_view text) {
  if (text.empty()) return;
  const HashedText wanted{text, std::hash<std::string_view>{}(text)};
  auto& table = name_table();
  const std::scoped_lock lock{table.mutex};
  if (const auto found = table.entries.find(wanted); found != table.entries.end()) {
    entry_ = *found;
    ++entry_->mentions;
    return;
  }
  auto* const memory = static_cast<char*>(::operator new(sizeof(Entry) + text.size()));
  entry_ = new (memory) Entry{1, static_cast<std::uint32_t>(text.size()), wanted.hash};
  std::memcpy(memory + sizeof(Entry), text.data(), text.size());
  table.entries.insert(entry_);
}

void Name::release() noexcept {
  // The last reference is dropped only under the lock, so a look-up never returns a freed entry.
  for (auto mentions = entry_->mentions.load(); mentions > 1;) {
    if (entry_->mentions.compare_exchange_weak(mentions, mentions - 1)) return;
  }
  auto& table = name_table();
  const std::scoped_lock lock{table.mutex};
  if (--entry_->mentions > 0) return;
  table.entries.erase(entry_);
  ::operator delete(entry_);
}

std::size_t Name::population() {
  auto& table = name_table();
  const std::scoped_lock lock{table.mutex};
  return table.entries.size();
}

}  // namespace plumb
