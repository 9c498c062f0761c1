#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The room that a recommendation was cut down to.
struct NodeCap {
  /// Set for each resource that was cut.
  PerResource<std::optional<Amount>> room;
};

std::string describe(const NodeCap& cap);

/// Scales the recommendation down until a whole pod fits the node that suits it best. `stated` is a
/// node that could be added; a resource that it lacks is unbounded there. With no node at all
/// there is no cap. It never undercuts `minAllowed`, nor what a running pod requests.
std::optional<NodeCap> cap_to_nodes(kube::Recommendation& recommendation, const VpaView& view,
                                    std::span<const kube::NodeRoom> rooms,
                                    const kube::ResourceList& stated);

}  // namespace plumb::sizing
