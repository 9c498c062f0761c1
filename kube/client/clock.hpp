#pragma once

#include "kube/base/time.hpp"

namespace plumb::kube {

/// The only source of the present time, so that tests can move it by hand.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual Time now() const = 0;
  virtual Uptime uptime() const = 0;
};

/// `CLOCK_REALTIME` and `CLOCK_BOOTTIME`.
const Clock& system_clock();

}  // namespace plumb::kube
