#pragma once

#include "sizing/estimators/container_estimator.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The number of containers that share the pod's minimum.
std::int32_t count_sized(const kube::Pod& pod, const kube::VpaSpec& spec);

/// `containers` is as from `count_sized`.
PostProcessors processors_for(const Name& container, std::ptrdiff_t containers, const VpaView& view,
                              const RecommenderRules& rules);

/// A resource without usage keeps its amounts from the VPA's status, or is left out. Returns
/// nothing if the container's mode is Off, or if it has neither usage nor an entry in the status.
std::optional<kube::ContainerRecommendation> recommend_container(
    const ContainerHistory& history, const HistoryRules& history_rules,
    const ContainerEstimator& estimator, const PostProcessors& processors, const kube::Vpa& vpa,
    Derivation* derivation);

/// Raises the memory target to `floor`, then rounds and caps it. The lower bound does not change,
/// so that only the pods that need more memory are updated at once.
void raise_memory_target(kube::ContainerRecommendation& entry, const kube::OomFloor& floor,
                         const VpaView& view, const RecommenderRules& rules,
                         Derivation* derivation = nullptr);

}  // namespace plumb::sizing
