#pragma once

#include <string>

#include "kube/api/vpa.hpp"

namespace plumb::kube {

/// A merge patch that gives `vpa` this status, and conflicts if anyone has written it since.
/// It leaves out an unchanged recommendation, whose author may have put more there than Plumb
/// reads.
std::string encode_status_patch(const Vpa& vpa, const VpaStatus& status);

}  // namespace plumb::kube
