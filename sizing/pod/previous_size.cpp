#include "sizing/pod/previous_size.hpp"

#include <algorithm>

#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

std::optional<PreviousSizeRecord> previous_size_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, "PreviousSizeInUse");
  auto size = found ? previous_size_in(*found) : std::nullopt;
  if (!size) return std::nullopt;
  return PreviousSizeRecord{std::move(*size), found->status == "True",
                            found->since.value_or(Time{})};
}

kube::Condition as_condition(const PreviousSize& size, bool is_in_use) {
  const std::string_view message =
      is_in_use
          ? "a pod at the new size could not be scheduled, so new pods get the previous size"
          : "if a pod at the new size cannot be scheduled, new pods will get the previous size";
  return condition("PreviousSizeInUse", is_in_use, is_in_use ? "NoNodeFound" : "TryingNewSize",
                   message, encode_previous_size(size));
}

std::optional<kube::Vpa> under_previous_size(const kube::Vpa& stated) {
  const auto record = previous_size_in(stated.status);
  if (!record || !record->is_in_use) return std::nullopt;
  const auto& size = record->size;
  auto vpa = stated;
  vpa.spec.boost.reset();
  for (auto& policy : vpa.spec.policies) {
    policy.min_allowed = {};
    policy.boost.reset();
  }
  if (!vpa.status.recommendation) return vpa;
  for (auto& entry : *vpa.status.recommendation) {
    const auto had = size.requests.find(entry.container);
    if (had == size.requests.end()) continue;
    for (const auto resource : all_resources) {
      for (auto* list : {&entry.target, &entry.lower_bound, &entry.upper_bound})
        (*list)[resource] = std::min((*list)[resource], had->second[resource]);
    }
  }
  return vpa;
}

}  // namespace plumb::sizing
