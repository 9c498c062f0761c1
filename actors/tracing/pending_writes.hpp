#pragma once

#include <deque>
#include <mutex>

#include "messages/spans/cause.hpp"

namespace plumb::tracing {

/// Links a watch event to the write that caused it. The next change of an object after a
/// write is assumed to come from that write. The event often arrives before the write's reply, so
/// resourceVersions cannot be compared. Thread-safe.
class PendingWrites {
 public:
  /// A write that changes nothing causes no watch event, so entries expire.
  static constexpr Duration awaited_for = 30s;

  /// `path` is the request's, and may name a subresource.
  void expect(std::string_view path, Cause write, Uptime now);

  /// The latest write with that path has failed.
  void withdraw(std::string_view path);

  /// Empty if no write to the object at that path is awaited.
  Cause take(std::string_view path, Uptime now);

 private:
  struct Awaited {
    std::uint64_t path_hash;
    Cause write;
    Uptime until;
  };

  void drop_overdue(Uptime now);

  std::mutex mutex_;
  /// The oldest first.
  std::deque<Awaited> awaited_;
};

}  // namespace plumb::tracing
