#pragma once

#include <cstdio>

#include <fmt/format.h>

#include "tests/sandbox/wait.hpp"

namespace plumb::demo {

/// Prints lines as they come, each with the seconds since the start.
class Narrator {
 public:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) const {
    fmt::print("{:5.1f}s  {}\n", to_seconds(sandbox::now() - start_),
               fmt::format(format, std::forward<Args>(args)...));
    std::fflush(stdout);
  }

 private:
  Time start_ = sandbox::now();
};

}  // namespace plumb::demo
