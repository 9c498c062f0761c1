#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The free node capacity that a recommendation was lowered to.
struct NodeCap {
  /// Set for each resource that was lowered.
  PerResource<std::optional<Amount>> room;
};

std::string describe(const NodeCap& cap);

/// Scales the recommendation down until the pod fits the most suitable node. `stated` is the node
/// from `--largest-node`, and has no limit on a resource that it omits. Without any node there is
/// no cap. A target never falls below `minAllowed` or below what a running pod requests.
std::optional<NodeCap> cap_to_nodes(kube::Recommendation& recommendation, const VpaView& view,
                                    std::span<const kube::NodeRoom> rooms,
                                    const kube::ResourceList& stated);

}  // namespace plumb::sizing
