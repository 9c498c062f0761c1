#pragma once

#include "kube/base/time.hpp"

namespace plumb::kube {

/// A rate limiter that allows a burst and then a steady rate.
class TokenBucket {
 public:
  /// A rate of zero or less is no limit.
  TokenBucket(double per_second, double burst)
      : per_second_(per_second), burst_(burst), tokens_(burst) {}

  /// Takes up to `wanted` tokens, and returns how many it took.
  std::size_t take(std::size_t wanted, Uptime now);
  /// Empties the bucket as of that time.
  void empty_at(Uptime time);
  void give_back(std::size_t unused);
  void set_rate(double per_second) { per_second_ = per_second; }

  /// When `take` will next succeed, as of its last call.
  Uptime next_token_at() const;

 private:
  double per_second_;
  double burst_;
  double tokens_;
  Uptime refilled_at_;
};

}  // namespace plumb::kube
