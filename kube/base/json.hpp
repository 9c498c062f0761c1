#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include <simdjson.h>

#include "kube/base/resources.hpp"
#include "kube/base/string_map.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

/// A field has the wrong type or an impossible value. The text names the field.
struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value in a parsed document, read the way Kubernetes means it: a field that is absent or null
/// reads as empty, and one of the wrong type throws `DecodeError`. Valid inside `decode` only.
class Json {
 public:
  template <class Iterator>
  class Children;

  Json() = default;
  Json(simdjson::dom::element element, std::string_view key);

  bool exists() const { return exists_; }
  explicit operator bool() const { return exists_; }
  bool is_object() const { return exists_ && element_.is_object(); }

  /// The name of the field that holds this value, or its array.
  std::string_view key() const { return key_; }

  Json operator[](std::string_view field) const;
  Children<simdjson::dom::array::iterator> items() const;
  Children<simdjson::dom::object::iterator> fields() const;

  std::string_view text() const;
  std::string str() const { return std::string{text()}; }
  Name name() const { return Name{text()}; }
  bool flag() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::optional<std::chrono::seconds> seconds() const;
  std::optional<Time> time() const;
  std::optional<Quantity> quantity() const;
  ResourceList resource_list() const;
  Requirements requirements() const;

  /// This value as JSON text, for a part that must be sent back unchanged.
  std::string dump() const { return exists_ ? simdjson::minify(element_) : "null"; }

  /// With `prefixes`, only the entries whose key starts with one of them.
  StringMap string_map(std::initializer_list<std::string_view> prefixes = {}) const;

  [[noreturn]] void reject(std::string_view why) const;

 private:
  template <class T>
  T as(std::string_view expected) const;

  simdjson::dom::element element_;
  std::string_view key_;
  bool exists_ = false;
};

template <class Iterator>
class Json::Children {
 public:
  struct Cursor {
    Iterator at;
    std::string_view key;

    Json operator*() const {
      if constexpr (std::is_same_v<Iterator, simdjson::dom::object::iterator>) {
        return {at.value(), at.key()};
      } else {
        return {*at, key};
      }
    }
    void operator++() { ++at; }
    bool operator!=(const Cursor& other) const { return at != other.at; }
  };

  Children() = default;
  template <class Collection>
  Children(const Collection& all, std::string_view key)
      : begin_{all.begin(), key}, end_{all.end(), key}, size_(all.size()) {}

  Cursor begin() const { return begin_; }
  Cursor end() const { return end_; }
  std::size_t size() const { return size_; }

 private:
  Cursor begin_{};
  Cursor end_{};
  std::size_t size_ = 0;
};

inline constexpr std::size_t deepest_json = 256;

/// What to do with a document that is nested deeper than `deepest_json`.
enum class TooDeep : std::uint8_t {
  refuse,
  /// For an object that the API server has stored. No field that Plumb reads lies that deep.
  read_as_null,
};

/// Parses `text` and hands its root to `read`. Bad syntax and `DecodeError` become the result.
/// Calls may nest, as when an annotation holds JSON of its own.
Result<> read_json(std::string_view text, const std::function<void(const Json&)>& read,
                   TooDeep too_deep = TooDeep::refuse);

/// `decode(text, decode_pod)` gives a `Result<Pod>`.
template <class Decoder, class T = std::invoke_result_t<Decoder, const Json&>>
Result<T> decode(std::string_view text, const Decoder& decoder,
                 TooDeep too_deep = TooDeep::refuse) {
  std::optional<T> value;
  auto outcome = read_json(text, [&](const Json& root) { value.emplace(decoder(root)); }, too_deep);
  if (!outcome) return fail(std::move(outcome.error()));
  return std::move(*value);
}

}  // namespace plumb::kube
