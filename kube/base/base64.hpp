#pragma once

#include <string>
#include <string_view>

#include "kube/base/result.hpp"

namespace plumb::kube {

std::string encode_base64(std::string_view bytes);

/// Reads the standard, padded alphabet, and skips line breaks. An error never quotes the text.
Result<std::string> decode_base64(std::string_view text);

}  // namespace plumb::kube
