#pragma once

#include <string>

#include "kube/base/result.hpp"

namespace plumb::kube {

/// A text file's content, in UTF-8 without a byte-order mark. One over `limit` bytes is refused.
Result<std::string> read_file(const std::string& path, std::size_t limit = std::size_t{1} << 20);

}  // namespace plumb::kube
