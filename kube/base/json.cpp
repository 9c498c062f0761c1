#include "kube/base/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "kube/base/json_rewrite.hpp"

namespace plumb::kube {
namespace {

namespace dom = simdjson::dom;

/// Borrows a parser from a per-thread pool, so that its buffers are reused across documents.
class BorrowedParser {
 public:
  BorrowedParser() {
    if (pool().empty()) {
      parser_ = std::make_unique<dom::parser>();
      if (parser_->allocate(0, deepest_json) != simdjson::SUCCESS) throw std::bad_alloc{};
    } else {
      parser_ = std::move(pool().back());
      pool().pop_back();
    }
  }
  BorrowedParser(const BorrowedParser&) = delete;
  BorrowedParser& operator=(const BorrowedParser&) = delete;
  ~BorrowedParser() {
    constexpr std::size_t largest_kept = std::size_t{256} * 1024;
    if (parser_->capacity() <= largest_kept) pool().push_back(std::move(parser_));
  }

  dom::parser* operator->() const { return parser_.get(); }

 private:
  static std::vector<std::unique_ptr<dom::parser>>& pool() {
    thread_local std::vector<std::unique_ptr<dom::parser>> parsers;
    return parsers;
  }

  std::unique_ptr<dom::parser> parser_;
};

}  // namespace

Json::Json(dom::element element, std::string_view key)
    : element_(element), key_(key), exists_(!element.is_null()) {}

void Json::reject(std::string_view why) const {
  throw DecodeError{key_.empty() ? std::string{why} : fmt::format("{}: {}", key_, why)};
}

template <class T>
T Json::as(std::string_view expected) const {
  T value{};
  if (element_.get(value) != simdjson::SUCCESS) reject(fmt::format("expected {}", expected));
  return value;
}

Json Json::operator[](std::string_view field) const {
  if (!exists_) return {};
  const auto object = as<dom::object>("an object");
  for (auto at = object.begin(); at != object.end(); ++at) {
    if (at.key_equals(field)) return {at.value(), at.key()};
  }
  return {};
}

Json::Children<dom::array::iterator> Json::items() const {
  if (!exists_) return {};
  return {as<dom::array>("a list"), key_};
}

Json::Children<dom::object::iterator> Json::fields() const {
  if (!exists_) return {};
  return {as<dom::object>("an object"), key_};
}

std::string_view Json::text() const { return exists_ ? as<std::string_view>("a string") : ""; }

bool Json::flag() const { return exists_ && as<bool>("true or false"); }

std::optional<std::int64_t> Json::integer() const {
  if (!exists_) return std::nullopt;
  if (element_.is_int64()) return as<std::int64_t>("an integer");
  // JSON does not tell 10000 from 1e4.
  const auto real = as<double>("an integer");
  if (real != std::trunc(real) || std::abs(real) >= 0x1p63) reject("expected an integer");
  return static_cast<std::int64_t>(real);
}

std::optional<double> Json::number() const {
  if (!exists_) return std::nullopt;
  return as<double>("a number");
}

std::optional<std::chrono::seconds> Json::seconds() const {
  const auto count = integer();
  if (!count) return std::nullopt;
  if (*count != static_cast<std::int32_t>(*count)) reject("too many seconds");
  return std::chrono::seconds{*count};
}

std::optional<Time> Json::time() const {
  if (!exists_) return std::nullopt;
  const auto parsed = parse_time(text());
  if (!parsed) reject(parsed.error().message);
  return *parsed;
}

std::optional<Quantity> Json::quantity() const {
  if (!exists_) return std::nullopt;
  if (element_.is_int64()) return Quantity::from_units(*integer());
  const auto parsed = element_.is_number()
                          ? Quantity::parse_capped(fmt::to_string(*number()))
                          : Quantity::parse_capped(trim(as<std::string_view>("a quantity")));
  if (!parsed) reject(parsed.error().message);
  return *parsed;
}

ResourceList Json::resource_list() const {
  return {(*this)["cpu"].quantity(), (*this)["memory"].quantity()};
}

Requirements Json::requirements() const {
  return {(*this)["requests"].resource_list(), (*this)["limits"].resource_list()};
}

StringMap Json::string_map(std::initializer_list<std::string_view> prefixes) const {
  std::vector<StringMap::Entry> entries;
  for (const auto field : fields()) {
    const auto starts = [&](std::string_view prefix) { return field.key().starts_with(prefix); };
    if (std::empty(prefixes) || std::ranges::any_of(prefixes, starts)) {
      entries.emplace_back(field.key(), field.text());
    }
  }
  return StringMap{std::move(entries)};
}

Result<> read_json(std::string_view text, const std::function<void(const Json&)>& read,
                   TooDeep too_deep) {
  const BorrowedParser parser;
  dom::element root;
  auto error = parser->parse(text.data(), text.size()).get(root);
  const bool cuts = too_deep == TooDeep::read_as_null;
  if (error == simdjson::NUMBER_ERROR || (error == simdjson::DEPTH_ERROR && cuts)) {
    const auto deepest = cuts ? deepest_json - 1 : std::numeric_limits<std::size_t>::max();
    const auto rewritten = within_parser_limits(text, deepest);
    error = parser->parse(rewritten.data(), rewritten.size()).get(root);
  }
  if (error == simdjson::DEPTH_ERROR) return fail("JSON is nested over {} deep", deepest_json);
  if (error != simdjson::SUCCESS) return fail("not JSON: {}", simdjson::error_message(error));
  try {
    read(Json{root, ""});
    return {};
  } catch (const DecodeError& rejected) {
    return fail("{}", rejected.what());
  }
}

}  // namespace plumb::kube
