#pragma once

#include <deque>
#include <mutex>

#include "messages/spans/cause.hpp"

namespace plumb::tracing {

/// Carries a cause through the API server: the next change of an object after a traced write is
/// taken for that write's echo. It often overtakes the reply, so versions cannot be compared. Safe
/// between threads.
class Echoes {
 public:
  /// A write that changes nothing has no echo.
  static constexpr Duration awaited_for = 30s;

  /// `path` is the request's, and may name a subresource.
  void expect(std::string_view path, Cause write, Uptime now);

  /// The write has failed.
  void withdraw(SpanRef write);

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
