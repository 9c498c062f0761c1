#include "kube/base/token_bucket.hpp"

#include <algorithm>

namespace plumb::kube {

std::size_t TokenBucket::take(std::size_t wanted, Uptime now) {
  if (per_second_ <= 0) return wanted;
  tokens_ = std::min(burst_, tokens_ + to_seconds(now - refilled_at_) * per_second_);
  refilled_at_ = now;
  const auto taken = std::min(wanted, static_cast<std::size_t>(tokens_));
  tokens_ -= static_cast<double>(taken);
  return taken;
}

void TokenBucket::empty_at(Uptime time) {
  tokens_ = 0;
  refilled_at_ = time;
}

void TokenBucket::give_back(std::size_t unused) {
  tokens_ = std::min(burst_, tokens_ + static_cast<double>(unused));
}

Uptime TokenBucket::next_token_at() const {
  if (per_second_ <= 0 || tokens_ >= 1) return refilled_at_;
  constexpr double longest_wait_seconds = 86400;
  return refilled_at_ + 1ns +
         from_seconds(std::min((1 - tokens_) / per_second_, longest_wait_seconds));
}

}  // namespace plumb::kube
