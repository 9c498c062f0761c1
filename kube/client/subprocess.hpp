#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "kube/base/result.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

struct Subprocess {
  /// Looked for in `PATH` unless it has a slash. No shell is involved.
  std::string program;
  std::vector<std::string> arguments;
  /// Added to this process's environment, and overrides it.
  std::map<std::string, std::string> environment;
  /// Whether it shares our standard input. It always shares standard error.
  bool interactive = false;
  Duration timeout{};
  /// Added to the error if there is no such program.
  std::string advice_if_missing;
  /// If set, takes the output as it comes, and none is returned.
  std::function<void(std::string_view)> on_output;
};

/// What the program printed, if it exited with 0. It is killed when its time is up, when it has
/// printed over 1 MiB, or on `stop`.
Result<std::string> run_subprocess(const Subprocess& subprocess, const std::stop_token& stop);

std::map<std::string, std::string> process_environment();

}  // namespace plumb::kube
