#pragma once

#include <atomic>
#include <mutex>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// What is being traced. Each target expires, so that a viewer that dies does not leave tracing on.
/// Thread-safe.
class Selection {
 public:
  struct Entry {
    Target target;
    Uptime until;
  };

  /// Never shortens what another viewer has asked for.
  Result<> add(const Target& target, Uptime until);
  void clear();

  /// May stay true after the last target has expired, until `covers` or `entries` is called.
  bool is_on() const { return is_on_.load(std::memory_order_relaxed); }

  bool covers(const kube::ObjectKey& vpa, Uptime now);
  std::vector<Entry> entries(Uptime now);

 private:
  void drop_expired(Uptime now);

  std::atomic<bool> is_on_ = false;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace plumb::tracing
