#include "kube/base/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace plumb::kube {

namespace base64 = boost::beast::detail::base64;

std::string encode_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

Result<std::string> decode_base64(std::string_view text) {
  std::string digits{text};
  std::erase_if(digits, [](char c) { return c == '\r' || c == '\n'; });
  if (digits.size() % 4 != 0) return fail("not base64");
  std::string bytes(base64::decoded_size(digits.size()), '\0');
  const auto [written, read] = base64::decode(bytes.data(), digits.data(), digits.size());
  const auto padding = std::string_view{digits}.substr(read);
  if (!padding.empty() && padding != "=" && padding != "==") return fail("not base64");
  bytes.resize(written);
  return bytes;
}

}  // namespace plumb::kube
