#pragma once

#include <map>
#include <span>

#include "kube/api/size_record.hpp"
#include "kube/api/vpa.hpp"
#include "kube/base/cluster_size.hpp"

// What another replica or the next leader reads back from a VPA's status. It is versioned JSON in
// `Condition::state`, so it is written in the same patch as the recommendation, and needs neither
// a checkpoint nor permission to edit the VPA.
//
// A reader returns nothing if the state is missing, damaged or of another version.
namespace plumb::sizing {

/// For `EvictionBackoff` and `ResizeBackoff`. The condition's time is that of the last failure.
Name encode_failures(int failures);
std::optional<int> failures_in(const kube::Condition& condition);

/// For `AppliedByRecommender`: the recommender's name.
Name encode_recommender(const Name& recommender);
std::optional<Name> recommender_in(const kube::Condition& condition);

/// For `RecommendationProvided`: the recommender's flags that change decisions.
struct StatedFlags {
  /// `plumb recommender` has other defaults than `plumb run`.
  bool is_single_role = false;
  /// By the flag's name, without dashes.
  std::map<std::string, std::string> values;

  auto operator<=>(const StatedFlags&) const = default;
};

Name encode_stated_flags(const StatedFlags& flags);
StatedFlags decode_stated_flags(const Name& encoded);
void state_flags(std::span<kube::Condition> conditions, const Name& encoded);
/// The defaults of `plumb run` if the status states nothing.
StatedFlags flags_in(const kube::VpaStatus& status);

/// For `HistoryImported`: for how long Prometheus had watched the containers.
Name encode_imported_time(Duration watched);
std::optional<Duration> imported_time_in(const kube::VpaStatus& status);

/// For `PreviousSizeInUse`: what the pods requested before a larger one could not be scheduled.
struct PreviousSize {
  /// By container.
  std::map<Name, kube::ResourceList> requests;
  /// How many times in a row a pod at the new size could not be scheduled.
  int failures = 0;

  bool operator==(const PreviousSize&) const = default;
};

Name encode_previous_size(const PreviousSize& size);
std::optional<PreviousSize> previous_size_in(const kube::Condition& condition);

/// For `DecreaseRolledBack`.
Name encode_rollback_state(const kube::Rollback& rollback);
std::optional<kube::Rollback> rollback_in(const kube::Condition& condition);

struct AmountAtSize {
  Amount amount;
  ClusterSize size;

  bool operator==(const AmountAtSize&) const = default;
};

/// A series of raises during which the cluster kept growing.
struct Surge {
  /// Those of less than a stride.
  int raises = 0;
  /// The most that the rule has given.
  Amount highest;
  Time until;

  bool operator==(const Surge&) const = default;
};

/// For `SizedByCluster`: what a proportional rule now gives one resource of one container.
struct RuleAmount {
  Name container;
  Resource resource = Resource::cpu;
  Amount amount;
  bool is_only_source = false;
  /// The cluster's size when the amount was set.
  ClusterSize set_at;
  /// A hash of the rule, to detect an edit.
  std::uint32_t rule = 0;
  std::optional<Time> shrinks_at;
  /// The highest need in the second half of the wait for `shrinks_at`.
  AmountAtSize recent_peak;
  Surge surge;
  /// Set for a day after the amount has fallen, while pods give back what the rule added.
  std::optional<Time> shrunk_at;
  /// In mode `floor`: the peak of usage, without that in much larger clusters. Unset if the cluster
  /// has not been much larger.
  std::optional<Amount> most_used;
  /// In mode `floor`: no usage has been read, so the target must lower nothing.
  bool lacks_usage = false;

  bool is_for(const Name& name, Resource which) const {
    return container == name && resource == which;
  }
  bool operator==(const RuleAmount&) const = default;
};

/// Null if there is none.
const RuleAmount* find_amount(std::span<const RuleAmount> amounts, const Name& container,
                              Resource resource);

Name encode_rule_amounts(std::span<const RuleAmount> amounts);
std::vector<RuleAmount> rule_amounts_in(const kube::VpaStatus& status);

/// For `SizedForHpa`: what one container gets of the resources on whose utilization an HPA scales.
struct HpaSize {
  Name container;
  /// CPU from the demand of all pods, and memory after an OOM kill. Zero for none.
  PerResource<Amount> requests;
  /// The demand has not been watched for long enough to lower the CPU.
  bool is_learning = false;
  /// When the memory was last raised.
  Time killed_at;

  bool operator==(const HpaSize&) const = default;
};

Name encode_hpa_sizes(std::span<const HpaSize> sizes);
std::vector<HpaSize> hpa_sizes_in(std::span<const kube::Condition> conditions);

}  // namespace plumb::sizing
