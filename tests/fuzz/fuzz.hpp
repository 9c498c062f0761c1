#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "kube/base/result.hpp"

namespace plumb::fuzz {

/// Each program defines this once.
void try_input(std::string_view input);

inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "it does not hold that {}\n", claim);
  std::abort();
}

/// Also requires a refusal to be one line.
template <class T>
bool is_accepted(const Result<T>& result) {
  if (result) return true;
  const auto& message = result.error().message;
  require(!message.empty() && message.find('\n') == std::string::npos, "an error is one line");
  return false;
}

}  // namespace plumb::fuzz

// libFuzzer looks for this name, and a program includes this header once.
// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  plumb::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
