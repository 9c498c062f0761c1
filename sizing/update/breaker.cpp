#include "sizing/update/breaker.hpp"

namespace plumb::sizing {

void Breaker::note(const kube::ObjectKey& vpa, Replacements::Finding finding, Time now) {
  constexpr std::size_t namespaces_that_trip = 3;
  constexpr Duration longest_pause = 1h;
  const bool is_canary = canary_ == vpa;
  if (is_canary) canary_.reset();
  switch (finding) {
    case Replacements::Finding::none:
      if (is_canary) closed_until_ = now;
      break;
    case Replacements::Finding::sized:
      *this = Breaker{first_pause_};
      break;
    case Replacements::Finding::unchanged:
      // While it is tripped, only the canary brings news. The others were evicted before.
      if (is_tripped() && !is_canary) break;
      failing_namespaces_.insert(vpa.ns);
      if (failing_namespaces_.size() < namespaces_that_trip) break;
      pause_ = std::max(first_pause_, std::min(pause_ * 2, longest_pause));
      closed_until_ = now + pause_;
      break;
  }
}

std::size_t Breaker::admit(const kube::ObjectKey& vpa, std::size_t wanted, Time now) {
  // If the canary's replacement is never seen, another canary goes after this long.
  constexpr Duration canary_may_take = 10min;
  if (!is_tripped()) return wanted;
  if (now < closed_until_) return 0;
  canary_ = vpa;
  closed_until_ = now + canary_may_take;
  return 1;
}

std::optional<Hold> Breaker::hold(Time now) const {
  if (!changes_at(now)) return std::nullopt;
  return holds::EvictionsPaused{closed_until_, canary_.has_value()};
}

std::optional<Time> Breaker::changes_at(Time now) const {
  return is_tripped() && now < closed_until_ ? std::optional{closed_until_} : std::nullopt;
}

}  // namespace plumb::sizing
