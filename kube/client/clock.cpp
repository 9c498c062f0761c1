#include "kube/client/clock.hpp"

#include <ctime>

namespace plumb::kube {
namespace {

class SystemClock final : public Clock {
 public:
  Time now() const override { return std::chrono::system_clock::now(); }

  Uptime uptime() const override {
    timespec since_boot{};
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    return Uptime{std::chrono::seconds{since_boot.tv_sec} + Duration{since_boot.tv_nsec}};
  }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace plumb::kube
