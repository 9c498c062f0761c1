#pragma once

#include "actors/leader/status_author.hpp"
#include "actors/telemetry/log.hpp"
#include "messages/updater.hpp"
#include "sizing/update/hold_reporter.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::actors {

/// The state of a VPA's request to one rate limiter.
struct PermitState {
  enum class Stage : std::uint8_t {
    idle,
    waiting,
    waiting_urgently,
    skipping_queue,
    acting
  } stage = Stage::idle;
  std::uint8_t unused = 0;
  std::uint8_t unanswered = 0;
  /// As in `msg::Permit`.
  bool is_own = false;
};

/// What a VPA's updater remembers during updates. A settled VPA has none, to save memory.
struct UpdateState {
  UpdateState(const kube::VpaStatus& stored, Duration interval) : reporter(stored, interval) {}

  PermitState& permit_state(msg::RateLimit limit) {
    return permit_states[static_cast<std::size_t>(limit)];
  }

  bool is_acting() const {
    return std::ranges::count(permit_states, PermitState::Stage::acting, &PermitState::stage) > 0;
  }

  /// Whether it can be dropped without losing state.
  bool is_blank(Time now) const {
    const auto is_idle = [](const PermitState& one) {
      return one.stage == PermitState::Stage::idle;
    };
    return std::ranges::all_of(permit_states, is_idle) && tracker.is_blank(now) &&
           replacements.is_blank(now);
  }

  sizing::ActionTracker tracker;
  sizing::Replacements replacements;
  std::array<PermitState, msg::rate_limits.size()> permit_states;
  /// Set after a permit that could not be used.
  Uptime asks_not_before;
  /// Set if that was because the API server did not confirm this version of the VPA. The next
  /// version ends the wait: an OOM kill's own status write can be what outdated it.
  std::optional<kube::ResourceVersion> unconfirmed_version;
  sizing::HoldReporter reporter;
  StatusAuthor author;
  /// Whether conditions have been proposed, which may have to be removed later.
  bool has_proposed_status = false;
  /// In a dry run, the pods whose actions have been logged.
  std::vector<Name> announced;
  log::ThrottledWarnings failures;
};

}  // namespace plumb::actors
