#include "tests/sandbox/wait.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "kube/client/clock.hpp"

namespace plumb::sandbox {
namespace {

std::atomic<int> interrupting_signal = 0;

}  // namespace

Time now() { return kube::system_clock().now(); }

void wait_until(std::string_view what, const std::function<bool()>& holds, Duration patience) {
  const auto start = kube::system_clock().uptime();
  while (true) {
    throw_if_interrupted();
    const auto waited = kube::system_clock().uptime() - start;
    if (holds()) return;
    if (waited > patience) {
      throw Failure("gave up after {} waiting until {}", kube::format_duration(patience), what);
    }
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 4, 20ms, 300ms));
  }
}

void throw_if_interrupted() {
  if (const int signal = interrupting_signal) throw Interrupted(signal);
}

void interrupt_waits_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(signal, [](int number) { interrupting_signal = number; });
  }
}

}  // namespace plumb::sandbox
