#pragma once

#include <cstdint>
#include <string>

#include "kube/base/result.hpp"

namespace plumb {

struct ListenAddress {
  /// Empty for all interfaces.
  std::string host;
  /// 0 for any free port.
  std::uint16_t port = 0;

  /// Reads `:8942`, `127.0.0.1:8942`, `localhost:8942` or `[::1]:8942`.
  static Result<ListenAddress> parse(std::string_view text);
};

}  // namespace plumb
