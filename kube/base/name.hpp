#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace plumb {

/// An interned, reference-counted, immutable string. It is one pointer wide, and equality compares
/// pointers. Thread-safe.
class Name {
 public:
  Name() = default;
  explicit Name(std::string_view text);
  Name(const Name& other) noexcept : entry_(other.entry_) {
    if (entry_) entry_->mentions.fetch_add(1, std::memory_order_relaxed);
  }
  Name(Name&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Name& operator=(Name other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Name() {
    if (entry_) release();
  }

  std::string_view view() const noexcept { return entry_ ? entry_->text() : ""; }
  std::string str() const { return std::string{view()}; }
  bool empty() const noexcept { return entry_ == nullptr; }

  /// Depends only on the text, so that hashed containers iterate in the same order in every run.
  std::size_t hash() const noexcept { return entry_ ? entry_->hash : 0; }

  bool operator==(const Name&) const = default;
  bool operator==(std::string_view text) const { return view() == text; }
  std::strong_ordering operator<=>(const Name& other) const { return view() <=> other.view(); }

  /// How many distinct names are alive in this process.
  static std::size_t population();

  /// The text follows this header in the same allocation.
  struct Entry {
    std::atomic<std::uint32_t> mentions;
    std::uint32_t size;
    std::size_t hash;

    std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  };

 private:
  void release() noexcept;

  Entry* entry_ = nullptr;
};

/// FNV-1a. Unlike `std::hash` it is the same in every release, so it may be stored.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace plumb

template <>
struct std::hash<plumb::Name> {
  std::size_t operator()(const plumb::Name& name) const noexcept { return name.hash(); }
};

template <>
struct fmt::formatter<plumb::Name> : formatter<std::string_view> {
  auto format(const plumb::Name& name, format_context& context) const {
    return formatter<std::string_view>::format(name.view(), context);
  }
};
