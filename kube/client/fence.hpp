#pragma once

#include <atomic>
#include <memory>

#include "kube/base/time.hpp"

namespace plumb::kube {

/// A deadline for sending requests, which the leader extends with each renewal of its Lease. It
/// closes by itself if it is not extended, even in a process that was frozen. Thread-safe.
class Fence {
 public:
  explicit Fence(Uptime closes_at = Uptime::max()) : closes_at_(closes_at) {}

  Uptime closes_at() const { return closes_at_; }
  bool is_open(Uptime now) const { return now < closes_at(); }

  void extend_to(Uptime time) { closes_at_ = time; }
  void close() { closes_at_ = Uptime{}; }

 private:
  std::atomic<Uptime> closes_at_;
};

using FencePtr = std::shared_ptr<const Fence>;

}  // namespace plumb::kube
