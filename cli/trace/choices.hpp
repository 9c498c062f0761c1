#pragma once

#include <atomic>
#include <string>

#include "config/trace_target.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {

/// Set by a signal. What has been gathered is still printed, a file is closed, and kubectl ends.
inline std::atomic<bool> trace_is_interrupted = false;

/// What the command line asks of `plumb trace`.
struct TraceChoices {
  tracing::Target target;
  std::string format;
  std::string text;
  /// 0 means no limit, for both.
  std::int64_t count = 0;
  Duration lasting{};
  Duration since{};
  bool shows_all = false;
  bool watches = false;

  bool is_over(Uptime began) const {
    return trace_is_interrupted ||
           (lasting > 0s && kube::system_clock().uptime() - began >= lasting);
  }
};

}  // namespace plumb::cli
