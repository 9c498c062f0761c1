#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>

#include "kube/api/vpa.hpp"

namespace plumb::sizing {

/// The role that writes a condition. No other role changes or removes it.
enum class Author : std::uint8_t { recommender, updater };

/// Whether a condition can need a person's attention, and so comes with a Warning event.
enum class Warns : std::uint8_t {
  no,
  /// The event has the condition's type as its reason, and the same message.
  yes,
  /// The code that sets the condition records the event itself.
  by_own_event,
};

struct ConditionRow {
  std::string_view type;
  Author author;
  Warns warns;
  /// If set, only this reason comes with an event.
  std::string_view warning_reason;
};

inline constexpr auto condition_table = std::to_array<ConditionRow>({
    {"RecommendationProvided", Author::recommender, Warns::no},
    {"NoPodsMatched", Author::recommender, Warns::no},
    {"ConfigUnsupported", Author::recommender, Warns::yes},
    // Only upstream sets this one. Its row makes Plumb remove it.
    {"ConfigDeprecated", Author::recommender, Warns::no},
    {"InvalidAnnotation", Author::recommender, Warns::yes},
    {"UnknownContainer", Author::recommender, Warns::yes},
    {"UnknownEstimator", Author::recommender, Warns::yes},
    {"ControlledByAnotherVpa", Author::recommender, Warns::yes},
    {"HpaConflict", Author::recommender, Warns::yes, "SameResource"},
    {"SizedForHpa", Author::recommender, Warns::yes, "NoCpuRequest"},
    {"CappedByNodeSize", Author::recommender, Warns::yes},
    {"OomRaisesLimited", Author::recommender, Warns::yes},
    {"CheckpointUnreadable", Author::recommender, Warns::by_own_event},
    {"CheckpointNotSaved", Author::recommender, Warns::no},
    {"HistoryImported", Author::recommender, Warns::no},
    {"HistoryNotImported", Author::recommender, Warns::yes},
    {"SizedByCluster", Author::recommender, Warns::no},
    {"ProportionalRuleUnusable", Author::recommender, Warns::yes},
    {"ProportionalRuleTooLow", Author::recommender, Warns::yes},
    {"LikelyLeak", Author::recommender, Warns::yes},
    {"AppliedByRecommender", Author::recommender, Warns::no},
    {"LowConfidence", Author::recommender, Warns::no},
    {"DecreaseRolledBack", Author::recommender, Warns::by_own_event},
    {"DecreasesPaused", Author::recommender, Warns::yes},
    {"RescuesStopped", Author::recommender, Warns::yes},
    {"UpdateHeld", Author::updater, Warns::by_own_event},
    {"EvictionBackoff", Author::updater, Warns::by_own_event},
    {"ResizeBackoff", Author::updater, Warns::by_own_event},
    {"PreviousSizeInUse", Author::updater, Warns::by_own_event},
    {"SmallerSizeInUse", Author::updater, Warns::no},
});

/// Null for a type that only other programs write.
constexpr const ConditionRow* find_condition_row(std::string_view type) {
  const auto* const row = std::ranges::find(condition_table, type, &ConditionRow::type);
  return row == condition_table.end() ? nullptr : row;
}

/// A type from the table, written as a string constant. Any other string does not compile.
struct ConditionType {
  consteval ConditionType(const char* type) : ConditionType(std::string_view{type}) {}
  consteval ConditionType(std::string_view type) : name(type) {
    if (std::ranges::count(condition_table, type, &ConditionRow::type) != 1)
      throw std::invalid_argument{"add one row for this type to condition_table"};
  }

  std::string_view name;
};

/// The message is for people only. What Plumb must read back goes in `state`: see
/// condition_state.hpp.
kube::Condition condition(ConditionType type, bool is_true, std::string_view reason = {},
                          std::string_view message = {}, Name state = {});

inline bool has_type(const kube::Condition& condition, ConditionType type) {
  return condition.type == type.name;
}

/// Null if the status does not have it.
const kube::Condition* find_condition(std::span<const kube::Condition> conditions,
                                      ConditionType type);

inline const kube::Condition* find_condition(const kube::VpaStatus& status, ConditionType type) {
  return find_condition(status.conditions, type);
}

inline bool is_capped_by_nodes(const kube::VpaStatus& status) {
  return find_condition(status, "CappedByNodeSize") != nullptr;
}

}  // namespace plumb::sizing
