#pragma once

#include <string>

#include "kube/api/vpa.hpp"

namespace plumb::kube {

/// A merge patch that gives `vpa` this status. It fails with a conflict if the VPA has changed.
/// It omits an unchanged recommendation, because another recommender may have written fields there
/// that Plumb does not read.
std::string encode_status_patch(const Vpa& vpa, const VpaStatus& status);

}  // namespace plumb::kube
