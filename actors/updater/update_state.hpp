#pragma once

#include "actors/leader/status_author.hpp"
#include "actors/telemetry/log.hpp"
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

  PermitState& permit_state(sizing::UpdateMethod method) {
    return permit_states[static_cast<std::size_t>(method)];
  }

  bool is_acting() const {
    return permit_states[0].stage == PermitState::Stage::acting ||
           permit_states[1].stage == PermitState::Stage::acting;
  }

  /// Whether it can be dropped without losing state.
  bool is_blank(Time now) const {
    return permit_states[0].stage == PermitState::Stage::idle &&
           permit_states[1].stage == PermitState::Stage::idle && tracker.is_blank(now) &&
           replacements.is_blank(now);
  }

  sizing::ActionTracker tracker;
  sizing::Replacements replacements;
  std::array<PermitState, 2> permit_states;
  /// Set after a permit that could not be used.
  Uptime asks_not_before;
  sizing::HoldReporter reporter;
  StatusAuthor author;
  /// Whether conditions have been proposed, which may have to be removed later.
  bool has_proposed_status = false;
  /// In a dry run, the pods whose actions have been logged.
  std::vector<Name> announced;
  log::ThrottledWarnings failures;
};

}  // namespace plumb::actors
