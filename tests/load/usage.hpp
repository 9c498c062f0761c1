#pragma once

#include <cstddef>
#include <string_view>

namespace plumb::load {

struct Usage {
  double cores = 0;
  std::size_t memory_bytes = 0;
  std::size_t cache_bytes = 0;
};

/// What this container is told to use now. Whatever is absent or malformed is zero.
Usage wanted_usage(std::string_view container);

}  // namespace plumb::load
