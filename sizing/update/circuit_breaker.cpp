#include "sizing/update/circuit_breaker.hpp"

#include <algorithm>

namespace plumb::sizing {

constexpr Duration longest_breaker_pause = 1h;

void CircuitBreaker::count(const Failure& failure) {
  constexpr std::size_t namespaces_that_trip = 3;
  failing_namespaces_.insert(failure.ns);
  if (failing_namespaces_.size() < namespaces_that_trip) return;
  pause_ = std::max(first_pause_, std::min(pause_ * 2, longest_breaker_pause));
  paused_until_ = failure.at + pause_;
}

void CircuitBreaker::resume(std::vector<Failure> failures, Time now) {
  std::erase_if(failures,
                [&](const Failure& one) { return now - one.at > 2 * longest_breaker_pause; });
  std::ranges::sort(failures, {}, &Failure::at);
  for (const auto& [at, ns] : failures) {
    // Anyone who may write a status could put the time far ahead.
    const Failure failure{std::min(at, now), ns};
    if (failure.at >= paused_until_) count(failure);
  }
}

void CircuitBreaker::note(const kube::ObjectKey& vpa, Replacements::Finding finding, Time now) {
  const bool is_canary = canary_ == vpa;
  if (is_canary) canary_.reset();
  switch (finding) {
    case Replacements::Finding::none:
      if (is_canary) paused_until_ = now;
      break;
    case Replacements::Finding::sized:
      *this = CircuitBreaker{first_pause_};
      break;
    case Replacements::Finding::unchanged:
      // While tripped, only the canary counts. The other pods were evicted before the pause.
      if (!is_tripped() || is_canary) count({now, vpa.ns});
      break;
  }
}

std::size_t CircuitBreaker::admit(const kube::ObjectKey& vpa, std::size_t wanted, Time now) {
  // If the canary's replacement is never seen, another canary goes after this long.
  constexpr Duration canary_may_take = 10min;
  if (!is_tripped()) return wanted;
  if (now < paused_until_) return 0;
  canary_ = vpa;
  paused_until_ = now + canary_may_take;
  return 1;
}

std::optional<Hold> CircuitBreaker::hold(Time now) const {
  if (!changes_at(now)) return std::nullopt;
  return holds::EvictionsPaused{paused_until_, canary_.has_value()};
}

std::optional<Time> CircuitBreaker::changes_at(Time now) const {
  return is_tripped() && now < paused_until_ ? std::optional{paused_until_} : std::nullopt;
}

}  // namespace plumb::sizing
