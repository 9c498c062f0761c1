#include "actors/telemetry/health.hpp"

namespace plumb::actors {

Result<> Health::Watchdog::check() const {
  if (clock_.uptime() - last_.load() <= timeout_) return {};
  return fail("last activity more than {} ago in the {}", kube::format_duration(timeout_), part_);
}

std::shared_ptr<Health::Watchdog> Health::add_watchdog(std::string_view part, Duration timeout) {
  auto watchdog = std::make_shared<Watchdog>(part, timeout, clock_);
  const std::scoped_lock lock{mutex_};
  std::erase_if(watchdogs_, [](const auto& other) { return other.expired(); });
  watchdogs_.push_back(watchdog);
  return watchdog;
}

Result<> Health::check_alive() {
  const std::scoped_lock lock{mutex_};
  for (const auto& watched : watchdogs_) {
    const auto watchdog = watched.lock();
    if (auto alive = watchdog ? watchdog->check() : Result<>{}; !alive) return alive;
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
