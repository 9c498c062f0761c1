#pragma once

#include "sizing/inventory/vpa_view.hpp"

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
inline constexpr std::string_view oom_raises_condition = "OomRaisesLimited";
inline constexpr std::string_view unreadable_checkpoint_condition = "CheckpointUnreadable";
inline constexpr std::string_view previous_size_condition = "PreviousSizeInUse";
inline constexpr std::string_view update_held_condition = "UpdateHeld";
inline constexpr std::string_view eviction_backoff_condition = "EvictionBackoff";
inline constexpr std::string_view resize_backoff_condition = "ResizeBackoff";

/// All that one author has to say of a VPA. A condition of the author's that is absent is removed.
struct StatusPart {
  Author author = Author::recommender;
  std::vector<kube::Condition> conditions;
  /// From the recommender only.
  std::optional<kube::Recommendation> recommendation;
  std::optional<std::int64_t> observed_generation;

  bool operator==(const StatusPart&) const = default;
};

kube::Condition condition(std::string_view type, bool holds, std::string_view reason = {},
                          std::string_view message = {});

/// Null if the status lacks it.
const kube::Condition* find_condition(const kube::VpaStatus& status, std::string_view type);

inline bool is_capped_by_nodes(const kube::VpaStatus& status) {
  return find_condition(status, node_cap_condition) != nullptr;
}

/// Set if a container policy names a container that none of the pods has. It suggests a real one.
std::optional<kube::Condition> find_unknown_containers(const VpaView& view);

/// `applied_by` names the recommender if its own updater and webhook apply what it recommends.
StatusPart recommender_part(const VpaView& view, kube::Recommendation recommendation,
                            const Name& applied_by);

bool has_part_by(const kube::VpaStatus& status, Author author);

/// `status` with the author's part replaced. What others wrote stays as it is.
kube::VpaStatus with_part(kube::VpaStatus status, const StatusPart& part, Time now);

enum class StatusChange : std::uint8_t {
  /// At most bounds differ, each by less than 1%. They move a little with every sample.
  none,
  bounds_drifted,
  /// A target, a condition or the generation differs.
  substantial,
};

StatusChange compare(const kube::VpaStatus& stored, const kube::VpaStatus& wanted);

}  // namespace plumb::sizing
