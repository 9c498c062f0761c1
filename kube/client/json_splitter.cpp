#include "kube/client/json_splitter.hpp"

#include <utility>

namespace plumb::kube {
namespace {

bool is_json_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

int nesting_change(char c) {
  if (c == '{' || c == '[') return 1;
  return c == '}' || c == ']' ? -1 : 0;
}

Result<> check_size(std::size_t size) {
  if (size <= JsonSplitter::largest_item) return {};
  return fail("an object in the reply is over {} MiB", JsonSplitter::largest_item >> 20U);
}

}  // namespace

JsonSplitter::JsonSplitter(std::string field, int depth, OnItem on_item)
    : field_(std::move(field)),
      array_depth_(depth),
      on_item_(std::move(on_item)),
      place_(field_.empty() ? Place::between_items : Place::envelope) {}

Result<> JsonSplitter::feed(std::string_view chunk) {
  Result<> outcome;
  while (outcome && !chunk.empty()) {
    switch (place_) {
      case Place::envelope:
        outcome = read_envelope(chunk);
        break;
      case Place::between_items:
        outcome = read_separator(chunk);
        break;
      case Place::item:
        outcome = read_item(chunk);
        break;
    }
  }
  return outcome;
}

std::size_t JsonSplitter::skip_string(std::string_view chunk, std::size_t at) {
  if (std::exchange(escaped_, false)) ++at;
  for (; at < chunk.size(); ++at) {
    if (chunk[at] == '"') {
      in_string_ = false;
      return at + 1;
    }
    if (chunk[at] == '\\') ++at;
  }
  escaped_ = at > chunk.size();
  return chunk.size();
}

Result<> JsonSplitter::read_envelope(std::string_view& chunk) {
  const auto length = in_string_ ? skip_string(chunk, 0) : 0;
  const char c = chunk.front();
  if (length > 0) {
    envelope_ += chunk.substr(0, length);
  } else if (!is_json_blank(c)) {
    if (c == '[' && envelope_depth_ == array_depth_ && envelope_.ends_with(field_)) {
      place_ = Place::between_items;
    }
    in_string_ = c == '"';
    envelope_depth_ += nesting_change(c);
    envelope_ += c;
  }
  chunk.remove_prefix(std::max<std::size_t>(length, 1));
  return check_size(envelope_.size());
}

Result<> JsonSplitter::read_separator(std::string_view& chunk) {
  const char c = chunk.front();
  const bool in_array = !field_.empty();
  if (c == '{') {
    place_ = Place::item;
  } else if (c == ']' && in_array) {
    place_ = Place::envelope;
  } else if (is_json_blank(c) || (c == ',' && in_array)) {
    chunk.remove_prefix(1);
  } else {
    return fail("the reply has {:?} where an object should begin", chunk.substr(0, 40));
  }
  return {};
}

Result<> JsonSplitter::read_item(std::string_view& chunk) {
  std::size_t at = 0;
  do {
    if (in_string_) {
      at = skip_string(chunk, at);
    } else {
      in_string_ = chunk[at] == '"';
      item_depth_ += nesting_change(chunk[at++]);
    }
  } while (at < chunk.size() && item_depth_ > 0);

  const auto piece = chunk.substr(0, at);
  chunk.remove_prefix(at);
  if (auto fits = check_size(partial_item_.size() + piece.size()); !fits) return fits;
  if (item_depth_ > 0) {
    partial_item_ += piece;
    return {};
  }
  place_ = Place::between_items;
  if (partial_item_.empty()) return on_item_(piece);
  return on_item_(std::exchange(partial_item_, {}).append(piece));
}

}  // namespace plumb::kube
