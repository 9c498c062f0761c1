#include "kube/base/unicode.hpp"

#include <iterator>

#include <boost/locale/utf.hpp>

namespace plumb::kube {
namespace {

namespace utf = boost::locale::utf;

template <class Unit>
std::string transcoded(std::basic_string_view<Unit> units) {
  constexpr utf::code_point byte_order_mark = 0xfeff;
  constexpr utf::code_point replacement = 0xfffd;
  std::string text;
  text.reserve(units.size());
  for (const auto* at = units.begin(); at != units.end();) {
    const auto* const start = at;
    auto point = utf::utf_traits<Unit>::decode(at, units.end());
    if (!utf::is_valid_codepoint(point)) {
      point = replacement;
      at = start + 1;
    }
    if (point != byte_order_mark) utf::utf_traits<char>::encode(point, std::back_inserter(text));
  }
  return text;
}

}  // namespace

std::string TextDecoder::decode(std::string_view chunk) {
  if (encoding_ == Encoding::unknown) {
    encoding_ = Encoding::utf8;
    if (chunk.starts_with("\xff\xfe")) encoding_ = Encoding::utf16_little;
    if (chunk.starts_with("\xfe\xff")) encoding_ = Encoding::utf16_big;
    if (chunk.starts_with("\xef\xbb\xbf")) chunk.remove_prefix(3);
  }
  if (encoding_ == Encoding::utf8) return std::string{chunk};
  const std::size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(chunk[at]); };
  for (std::size_t at = 0; at + 1 < chunk.size(); at += 2)
    units_ += static_cast<char16_t>(byte(at + high) * 256 + byte(at + 1 - high));
  const bool is_cut =
      !units_.empty() && utf::utf_traits<char16_t>::is_first_surrogate(units_.back());
  const auto whole = units_.size() - (is_cut ? 1 : 0);
  auto text = transcoded(std::u16string_view{units_}.substr(0, whole));
  units_.erase(0, whole);
  return text;
}

std::string valid_utf8(std::string_view text) { return transcoded(text); }

}  // namespace plumb::kube
