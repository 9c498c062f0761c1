#include "actors/telemetry/health.hpp"

namespace plumb::actors {

Result<> Health::Pulse::check() const {
  if (clock_.uptime() - last_.load() <= patience_) return {};
  return fail("last activity more than {} ago in the {}", kube::format_duration(patience_), part_);
}

std::shared_ptr<Health::Pulse> Health::expect_pulse(std::string_view part, Duration patience) {
  auto pulse = std::make_shared<Pulse>(part, patience, clock_);
  const std::scoped_lock lock{mutex_};
  std::erase_if(pulses_, [](const auto& other) { return other.expired(); });
  pulses_.push_back(pulse);
  return pulse;
}

Result<> Health::check_alive() {
  const std::scoped_lock lock{mutex_};
  for (const auto& watched : pulses_) {
    const auto pulse = watched.lock();
    if (auto alive = pulse ? pulse->check() : Result<>{}; !alive) return alive;
  }
  return liveness_;
}

void Health::set_liveness(Result<> liveness) {
  const std::scoped_lock lock{mutex_};
  liveness_ = std::move(liveness);
}

void Health::set_readiness(std::string_view part, Result<> readiness) {
  const std::scoped_lock lock{mutex_};
  if (readiness) {
    unready_.erase(part);
  } else {
    unready_[part] = std::move(readiness.error());
  }
}

Result<> Health::check_ready() {
  const std::scoped_lock lock{mutex_};
  if (unready_.empty()) return {};
  return fail(unready_.begin()->second);
}

}  // namespace plumb::actors
