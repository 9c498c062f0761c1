#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// What the template requests for the container, less what it has. Negative after an increase.
PerResource<Amount> released_by(const kube::Pod& pod, const kube::Container& container,
                                const VpaView& view);

/// The same for all live pods of the VPA. A pod of several VPAs counts under one of them.
PerResource<Amount> released_by(const VpaView& view);

}  // namespace plumb::sizing
