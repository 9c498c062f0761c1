#pragma once

#include <string>
#include <string_view>

namespace plumb::kube {

/// Turns a text file into UTF-8 without its byte-order mark, a chunk at a time. PowerShell, and
/// Grafana's download for Excel, write UTF-16. Any other text passes unchanged.
class TextDecoder {
 public:
  /// The first chunk must hold the whole mark, and every chunk but the last an even size.
  std::string decode(std::string_view chunk);

 private:
  enum class Encoding : std::uint8_t { unknown, utf8, utf16_little, utf16_big };

  Encoding encoding_ = Encoding::unknown;
  /// The first half of a surrogate pair that ended the last chunk.
  std::u16string units_;
};

/// With U+FFFD for what is not UTF-8, and without the byte-order marks of files that were joined.
std::string valid_utf8(std::string_view text);

}  // namespace plumb::kube
