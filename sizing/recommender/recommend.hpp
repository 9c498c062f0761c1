#pragma once

#include "sizing/base/derivation.hpp"
#include "sizing/history/workload_history.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// What the VPA's containers should request, in the order of their names.
///
/// Nothing is made up for a resource without data: it keeps what the VPA's status says of it, or
/// is left out.
kube::Recommendation recommend(const WorkloadHistory& history, const VpaView& view,
                               const RecommenderRules& rules, Derivation* derivation = nullptr);

/// Has the container's adaptive estimator weigh its new samples, as it must before `recommend`.
/// Says whether it has moved a target that is in force.
bool settle_adaptive(ContainerHistory& container, const WorkloadHistory& all, const VpaView& view,
                     const RecommenderRules& rules);

/// Whether there is history enough for the adaptive estimator. Until then the histogram's figures
/// are published, whose bounds know how little they rest on.
bool is_warm(const ContainerHistory& history, const RecommenderRules& rules);

/// Raises the memory target to `least`, rounded and capped as any other. The lower bound stays, so
/// that only pods that need it are updated at once.
void raise_memory_target(kube::ContainerRecommendation& entry, const kube::OomFloor& floor,
                         const kube::Vpa& vpa, const RecommenderRules& rules,
                         Derivation* derivation = nullptr);

}  // namespace plumb::sizing
