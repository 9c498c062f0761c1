#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::cli {

/// Leaves out each amount that is zero.
kube::Requirements requirements_of(const kube::Allocations& size);

/// Fills each amount that is zero with the LimitRange's default.
kube::Allocations with_defaults(kube::Allocations size, const sizing::VpaView& view);

/// The newest pod, or else one made from the template, in which init containers look like the
/// others. That has no containers if the template is not known.
kube::Pod model_pod(const sizing::VpaView& view);

}  // namespace plumb::cli
