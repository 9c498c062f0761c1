#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;
struct Container;

enum class UpdateMode : std::uint8_t {
  off,
  initial,
  recreate,
  /// A deprecated name for `recreate`.
  automatic,
  in_place_or_recreate,
  in_place,
};

inline constexpr std::array all_update_modes{UpdateMode::off,
                                             UpdateMode::initial,
                                             UpdateMode::recreate,
                                             UpdateMode::automatic,
                                             UpdateMode::in_place_or_recreate,
                                             UpdateMode::in_place};

std::string_view name_of(UpdateMode mode);
std::optional<UpdateMode> update_mode_named(std::string_view name);

constexpr bool resizes_pods(UpdateMode mode) {
  return mode == UpdateMode::in_place || mode == UpdateMode::in_place_or_recreate;
}

constexpr bool evicts_pods(UpdateMode mode) {
  return mode == UpdateMode::recreate || mode == UpdateMode::automatic ||
         mode == UpdateMode::in_place_or_recreate;
}

/// Extra CPU while a pod starts: `factor` times its request, or `quantity` on top of it.
struct CpuBoost {
  enum class Type : std::uint8_t { factor, quantity };

  Type type = Type::factor;
  std::optional<std::int64_t> factor;
  std::optional<Quantity> quantity;
  std::optional<std::chrono::seconds> duration;

  bool operator==(const CpuBoost&) const = default;
};

struct StartupBoost {
  std::optional<CpuBoost> cpu;

  bool operator==(const StartupBoost&) const = default;
};

/// Settings of the recommender that one container may override.
struct HistoryOverrides {
  std::optional<Quantity> oom_bump_ratio;
  std::optional<Quantity> oom_min_bump;
  std::optional<std::chrono::seconds> memory_window;
  std::optional<std::int64_t> memory_window_count;

  bool operator==(const HistoryOverrides&) const = default;
};

struct ContainerPolicy {
  /// `*` stands for every container without a policy of its own.
  Name container;
  bool off = false;
  bool requests_only = false;
  PerResource<bool> controlled{true, true};
  /// Whether `controlled` is from `controlledResources`, and not the default.
  bool names_resources = false;
  ResourceList min_allowed;
  ResourceList max_allowed;
  HistoryOverrides overrides;
  std::optional<StartupBoost> boost;

  bool operator==(const ContainerPolicy&) const = default;
};

struct EvictionRequirement {
  enum class Change : std::uint8_t { target_higher, target_lower };

  PerResource<bool> resources;
  Change change = Change::target_higher;

  bool operator==(const EvictionRequirement&) const = default;
};

struct VpaSpec {
  std::optional<ObjectRef> target;
  std::vector<Name> recommenders;
  std::optional<UpdateMode> stated_mode;
  std::optional<std::int64_t> min_replicas;
  std::optional<std::chrono::seconds> evict_after_oom;
  std::vector<EvictionRequirement> eviction_requirements;
  std::vector<ContainerPolicy> policies;
  std::optional<StartupBoost> boost;

  /// Not a field of the object. `--native-sidecars` sets it for every VPA.
  bool sizes_all_sidecars = false;

  /// Native sidecars are sized only if asked for. All other containers count in sums, unchanged.
  bool sizes(const Container& container) const;

  UpdateMode mode() const { return stated_mode.value_or(UpdateMode::recreate); }

  bool targets_jobs() const { return target && target->group == "batch"; }

  /// The first policy that names the container, else the last `*`, else the defaults.
  const ContainerPolicy& policy_for(const Name& container) const;

  /// Whether any container could get a CPU boost.
  bool has_boost() const;
  bool changes_pods() const { return mode() != UpdateMode::off || has_boost(); }

  bool operator==(const VpaSpec&) const = default;
};

struct ContainerRecommendation {
  Name container;
  ResourceList target;
  ResourceList lower_bound;
  ResourceList upper_bound;
  ResourceList uncapped_target;

  bool operator==(const ContainerRecommendation&) const = default;
};

using Recommendation = std::vector<ContainerRecommendation>;

/// The first entry for the container, or null.
const ContainerRecommendation* find(const Recommendation& recommendation, const Name& container);

struct Condition {
  Name type;
  Name status;
  Name reason;
  Name message;
  std::optional<Time> since;
  /// Zero if it is not set.
  std::int64_t observed_generation = 0;
  /// JSON that Plumb reads back, which most conditions do not have. See vpa_conditions.hpp.
  Name state;

  bool operator==(const Condition&) const = default;
};

struct VpaStatus {
  std::optional<Recommendation> recommendation;
  std::vector<Condition> conditions;
  std::optional<std::int64_t> observed_generation;

  bool operator==(const VpaStatus&) const = default;
};

struct Vpa {
  Metadata meta;
  /// From `decode_vpa_annotations`. Only `sizing/settings/` may read them.
  StringMap annotations;
  VpaSpec spec;
  VpaStatus status;
  /// Why the spec could not be read. Only its target and recommenders are then filled in.
  Name defect;
  /// Both are set only for a VPA that has the label and the name that a SizingPolicy gives. A copy
  /// under another name is hand-written.
  Name policy_label;
  Name owner_uid;

  bool is_from_policy() const { return !policy_label.empty(); }

  /// Empty if the status has none.
  const Recommendation& recommendation() const;
};

using VpaPtr = std::shared_ptr<const Vpa>;

/// The prefix of the annotations that Plumb adds to upstream's objects.
inline constexpr std::string_view annotation_prefix = "plumb.vpa/";

/// Holds rules that size containers in proportion to the cluster.
inline constexpr std::string_view proportional_annotation = "plumb.vpa/proportional";

/// Holds a time. Usage from before it does not count.
inline constexpr std::string_view forget_annotation = "plumb.vpa/forget-before";

/// The prefix of upstream's annotations on a VPA.
inline constexpr std::string_view post_processor_prefix = "vpa-post-processor.kubernetes.io/";

/// Keeps the annotations with either prefix, and those with what may be a misspelt `plumb.vpa/`.
StringMap decode_vpa_annotations(const Json& object);

/// Throws `DecodeError` only if the metadata is unreadable. An unreadable recommendation counts as
/// none, so that the recommender replaces it.
Vpa decode_vpa(const Json& object);

}  // namespace plumb::kube
