#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// Whether a VPA whose plan under `before` had no action and no hold has that plan under `after`
/// too. Most views differ only in bounds that have drifted past no request.
/// It may return false when unsure. It allocates nothing.
bool stays_settled(const VpaView& before, const VpaView& after);

}  // namespace plumb::sizing
