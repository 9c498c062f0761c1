#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "kube/base/result.hpp"
#include "kube/base/time.hpp"

namespace plumb::sandbox {

/// How everything in the sandbox fails: it ends the test or the demo, with this one message.
struct Failure : std::runtime_error {
  template <class... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

template <class T>
T must(Result<T> result) {
  if (!result) throw Failure("{}", result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

Time now();

/// Far longer than anything takes, so that a busy machine does not fail a test.
inline constexpr Duration usual_patience = 90s;

/// Polls, often at first. `what` completes "gave up waiting until".
void wait_until(std::string_view what, const std::function<bool()>& holds,
                Duration patience = usual_patience);

/// Thrown by `wait_until` after a signal, so that destructors stop everything in good order.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// For a wait that cannot poll.
void throw_if_interrupted();

/// From now on SIGINT, SIGTERM and SIGHUP interrupt waits instead of ending the process.
void interrupt_waits_on_signals();

}  // namespace plumb::sandbox
