#pragma once

#include <sstream>

#include <gtest/gtest.h>

#include "cli/common/dispatch.hpp"
#include "cli/replay/replay_command.hpp"

namespace plumb::cli {

/// Runs `plumb replay`, and returns its standard output. `complaints` gets its standard error.
inline std::string run_replay(std::vector<std::string> words, Exit expected,
                              std::string& complaints) {
  words.insert(words.begin(), {"plumb", "replay"});
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err};
  EXPECT_EQ(dispatch(words, {"1", {replay_command()}, {}}, {}, console), expected) << err.str();
  complaints = err.str();
  return out.str();
}

}  // namespace plumb::cli
