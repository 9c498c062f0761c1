#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "kube/base/result.hpp"

namespace plumb::kube {

/// Splits streamed JSON into its items, so that a complete list is never in memory. It only finds
/// the boundaries. The receiver of an item parses it.
class JsonSplitter {
 public:
  /// The item's text is valid during the call. An error stops the splitting.
  using OnItem = std::function<Result<>(std::string_view item)>;

  static constexpr std::size_t largest_item = std::size_t{16} << 20U;

  /// For a watch: the items are consecutive objects.
  static JsonSplitter for_stream(OnItem on_item) { return {"", 0, std::move(on_item)}; }

  /// For a list: the items are those of the array `field`, found inside `depth` nested objects.
  static JsonSplitter for_array(std::string_view field, int depth, OnItem on_item) {
    return {fmt::format("\"{}\":", field), depth, std::move(on_item)};
  }

  Result<> feed(std::string_view chunk);

  /// The document so far with that array left empty.
  const std::string& envelope() const { return envelope_; }

 private:
  enum class Place : std::uint8_t { envelope, between_items, item };

  JsonSplitter(std::string field, int depth, OnItem on_item);

  /// Each consumes its part of the document from the front of `chunk`.
  Result<> read_envelope(std::string_view& chunk);
  Result<> read_separator(std::string_view& chunk);
  Result<> read_item(std::string_view& chunk);

  /// The position just after the closing quote, or the end if the string goes on.
  std::size_t skip_string(std::string_view chunk, std::size_t at);

  std::string field_;
  int array_depth_;
  OnItem on_item_;

  Place place_;
  int envelope_depth_ = 0;
  int item_depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  std::string envelope_;
  std::string partial_item_;
};

}  // namespace plumb::kube
