#include "bootstrap/listeners/client_table.hpp"

#include <algorithm>
#include <utility>

namespace plumb::listeners {

ClientTable::Entry::Entry(ClientTable& table, Uptime now, std::function<void()> close)
    : table_(&table),
      place_(table.entries_.insert(table.entries_.end(), this)),
      close_(std::move(close)),
      awaited_since_(now) {}

void ClientTable::Entry::holds(std::size_t bytes, Uptime now) {
  if (!table_) return;
  table_->bytes_ = table_->bytes_ - std::exchange(bytes_, bytes) + bytes;
  table_->free_buffers(now);
}

void ClientTable::Entry::leave() {
  if (!table_) return;
  table_->bytes_ -= bytes_;
  std::exchange(table_, nullptr)->entries_.erase(place_);
}

void ClientTable::Entry::force_close() {
  leave();
  close_();
}

bool ClientTable::close_longest_awaited() {
  const auto longest = std::ranges::min_element(entries_, {}, &Entry::awaited_since_);
  if (longest == entries_.end() || (*longest)->awaited_since_ == Uptime::max()) return false;
  (*longest)->force_close();
  return true;
}

/// Closes clients by buffer size times waiting time. Size alone would close a large, active review
/// before smaller stalled ones. Age alone would close a small one while large ones keep arriving.
void ClientTable::free_buffers(Uptime now) {
  const auto cost = [now](const Entry* entry) {
    if (entry->bytes_ == 0 || entry->awaited_since_ > now) return 0.0;
    return static_cast<double>(entry->bytes_) * to_seconds(now - entry->awaited_since_ + 1ms);
  };
  while (bytes_ > most_bytes_) {
    auto* const heaviest = std::ranges::max(entries_, {}, cost);
    // One answer may be larger than the limit.
    if (cost(heaviest) == 0 || heaviest->bytes_ == bytes_) return;
    heaviest->force_close();
  }
}

}  // namespace plumb::listeners
