#pragma once

#include "sizing/base/conditions.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// All that one author has to say of a VPA. A condition of the author's that is absent is removed.
struct StatusPart {
  Author author = Author::recommender;
  std::vector<kube::Condition> conditions;
  /// From the recommender only.
  std::optional<kube::Recommendation> recommendation;
  std::optional<std::int64_t> observed_generation;

  bool operator==(const StatusPart&) const = default;
};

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
