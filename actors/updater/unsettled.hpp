#pragma once

#include "actors/leader/status_author.hpp"
#include "actors/telemetry/log.hpp"
#include "sizing/update/hold_notice.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::actors {

/// The state of a VPA's request to one rate limiter.
struct Turn {
  enum class Stage : std::uint8_t { idle, waiting, waiting_urgently, acting } stage = Stage::idle;
  std::uint8_t unused = 0;
  std::uint8_t unanswered = 0;
};

/// What a VPA's updater remembers during updates. Most VPAs are settled most of the time, and have
/// none.
struct Unsettled {
  Unsettled(const kube::VpaStatus& stored, Duration interval) : notice(stored, interval) {}

  Turn& turn(sizing::Means means) { return turns[static_cast<std::size_t>(means)]; }

  bool is_acting() const {
    return turns[0].stage == Turn::Stage::acting || turns[1].stage == Turn::Stage::acting;
  }

  /// Whether it can be dropped without losing state.
  bool is_blank(Time now) const {
    return turns[0].stage == Turn::Stage::idle && turns[1].stage == Turn::Stage::idle &&
           ledger.is_blank(now) && replacements.is_blank(now);
  }

  sizing::Ledger ledger;
  sizing::Replacements replacements;
  std::array<Turn, 2> turns;
  /// Set after a permit that could not be used.
  Uptime asks_not_before;
  sizing::HoldNotice notice;
  StatusAuthor author;
  /// Whether conditions have been proposed, which may have to be removed later.
  bool has_spoken = false;
  /// In a dry run, the pods whose actions have been logged.
  std::vector<Name> announced;
  log::ThrottledWarnings failures;
};

}  // namespace plumb::actors
