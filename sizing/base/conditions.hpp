#pragma once

#include "kube/api/vpa.hpp"

namespace plumb::sizing {

/// Each part of a VPA's status has one author.
enum class Author : std::uint8_t { recommender, updater };

inline constexpr std::string_view config_unsupported_condition = "ConfigUnsupported";
inline constexpr std::string_view node_cap_condition = "CappedByNodeSize";
inline constexpr std::string_view hpa_conflict_condition = "HpaConflict";
inline constexpr std::string_view outranked_condition = "ControlledByAnotherVpa";
inline constexpr std::string_view unknown_container_condition = "UnknownContainer";
inline constexpr std::string_view proportional_condition = "SizedByCluster";
inline constexpr std::string_view rule_problem_condition = "ProportionalRuleUnusable";
inline constexpr std::string_view unknown_estimator_condition = "UnknownEstimator";
inline constexpr std::string_view invalid_annotation_condition = "InvalidAnnotation";
inline constexpr std::string_view oom_raises_condition = "OomRaisesLimited";
inline constexpr std::string_view unreadable_checkpoint_condition = "CheckpointUnreadable";
inline constexpr std::string_view previous_size_condition = "PreviousSizeInUse";
inline constexpr std::string_view update_held_condition = "UpdateHeld";
inline constexpr std::string_view eviction_backoff_condition = "EvictionBackoff";
inline constexpr std::string_view resize_backoff_condition = "ResizeBackoff";

kube::Condition condition(std::string_view type, bool holds, std::string_view reason = {},
                          std::string_view message = {});

/// Null if the status lacks it.
const kube::Condition* find_condition(const kube::VpaStatus& status, std::string_view type);

inline bool is_capped_by_nodes(const kube::VpaStatus& status) {
  return find_condition(status, node_cap_condition) != nullptr;
}

}  // namespace plumb::sizing
