#pragma once

#include "kube/api/review.hpp"
#include "kube/api/server.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/limits/namespace_limits.hpp"
#include "sizing/limits/own_node.hpp"
#include "sizing/pod/floors.hpp"
#include "sizing/pod/quota.hpp"
#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// The pod annotation that tells people what the webhook has changed.
inline constexpr std::string_view updates_annotation_key = "vpaUpdates";

struct AdmissionRules {
  /// The most CPU that a boost may bring a request to. Zero means no limit.
  kube::Quantity max_cpu_boost;
};

/// Sizes and boosts a new pod as the VPA that controls it says. A pod is never denied: if
/// something is wrong it keeps its own resources, and a warning says why.
kube::Verdict admit_pod(const kube::Pod& pod, const kube::Vpa& stated,
                        const NamespaceLimits& limits, const AdmissionRules& rules,
                        const QuotaAccount& quotas = {}, const std::optional<OwnNode>& node = {},
                        const kube::ServerFeatures& server = {}, const PodFloors& floors = {});

/// Denies an invalid VPA and lists all its errors. Sets the default update mode on a valid VPA.
kube::Verdict admit_vpa(const kube::VpaChange& change, const VpaFlags& flags);

/// Answers the dry run that tests the webhook. Nothing if this is another VPA.
std::optional<kube::Verdict> answer_probe(const kube::VpaChange& change, const Name& installation);

/// Lets a pod pass with a warning, and denies a VPA.
kube::Verdict admit_undecodable(const kube::UndecodableObject& object);

}  // namespace plumb::sizing
