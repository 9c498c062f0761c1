#pragma once

#include "sizing/base/conditions.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// One author's part of a VPA's status. Writing it removes that author's other conditions.
struct StatusPart {
  Author author = Author::recommender;
  std::vector<kube::Condition> conditions;
  /// From the recommender only.
  std::optional<kube::Recommendation> recommendation;
  std::optional<std::int64_t> observed_generation;

  bool operator==(const StatusPart&) const = default;
};

/// `UnknownContainer`, if a container policy names a container that no pod has.
std::optional<kube::Condition> find_unknown_containers(const VpaView& view);

/// `applied_by` is the recommender's name if its own installation also updates the pods.
StatusPart recommender_part(const VpaView& view, kube::Recommendation recommendation,
                            const Name& applied_by);

bool has_part_by(const kube::VpaStatus& status, Author author);

/// `status` with one author's part replaced. Conditions from other authors stay unchanged.
kube::VpaStatus with_part(kube::VpaStatus status, const StatusPart& part, Time now);

enum class StatusChange : std::uint8_t {
  /// Only bounds differ, if anything, each by less than 1%. They move a little with every sample.
  none,
  bounds_drifted,
  /// A target, a condition or the generation differs.
  substantial,
};

StatusChange compare(const kube::VpaStatus& stored, const kube::VpaStatus& wanted);

}  // namespace plumb::sizing
