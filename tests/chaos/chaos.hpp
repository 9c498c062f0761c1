#pragma once

#include <cstdint>
#include <string>

namespace plumb::chaos {

struct Options {
  std::int64_t minutes = 20;
  std::int64_t seed = 0;
  std::string plumb = PLUMB_PROGRAM;
};

/// Prints each fault and what came of it. False if a guarantee was violated.
bool run_chaos(const Options& options);

}  // namespace plumb::chaos
