#pragma once

#include <mutex>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// The most recent spans. It never waits for a reader, and takes memory only as it fills.
/// Thread-safe.
class SpanBuffer {
 public:
  /// A round of 10,000 VPAs fits in, in 10 MiB.
  static constexpr std::size_t usual_capacity = 65'536;

  explicit SpanBuffer(std::size_t capacity = usual_capacity) : capacity_(capacity) {}

  void add(Span span);

  /// How many have ever been added, which is the number of the next.
  std::uint64_t added() const;

  /// Looks at no more than `most` spans from the number `first` on, and gives the target's.
  SpanPage read(std::uint64_t first, std::size_t most, const Target& target = {}) const;

 private:
  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::vector<Span> ring_;
  std::uint64_t added_ = 0;
};

}  // namespace plumb::tracing
