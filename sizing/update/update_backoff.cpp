#include "sizing/update/update_backoff.hpp"

#include <algorithm>

#include "sizing/base/condition_state.hpp"

namespace plumb::sizing {

Duration pause_after(int failures) {
  constexpr Duration longest = 24h;
  return std::min<Duration>(1min * (1 << std::clamp(failures - 1, 0, 16)), longest);
}

void UpdateBackoff::resume(const kube::VpaStatus& status, ConditionType type) {
  const auto* const found = find_condition(status, type);
  if (!found || !found->since) return;
  failures_ = failures_in(*found).value_or(1);
  last_failure_ = *found->since;
  paused_until_ = last_failure_ + pause_after(failures_);
}

bool UpdateBackoff::note_failure(Time sent, Time now) {
  if (failures_ > 0 && sent <= last_failure_) return false;
  last_failure_ = now;
  paused_until_ = now + pause_after(++failures_);
  return true;
}

void UpdateBackoff::note_success(Time sent) {
  if (sent < last_failure_) return;
  failures_ = 0;
  paused_until_ = {};
}

void UpdateBackoff::forget_old(Time now) {
  if (failures_ > 0 && now - paused_until_ > 24h) failures_ = 0;
}

std::optional<kube::Condition> UpdateBackoff::condition(ConditionType type, std::string_view reason,
                                                        std::string_view effect) const {
  if (failures_ == 0) return std::nullopt;
  auto record =
      sizing::condition(type, true, reason,
                        fmt::format("{} for {} (failure {} in a row)", effect,
                                    kube::format_duration(pause_after(failures_)), failures_),
                        encode_failures(failures_));
  record.since = std::chrono::floor<std::chrono::seconds>(last_failure_);
  return record;
}

}  // namespace plumb::sizing
