#pragma once

#include <string>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// A VPA with no update mode. Only the webhook fills in the mode, so creating it as a dry run tests
/// whether the API server reaches the webhook in that namespace. With a pod's `labels`, it also
/// tests whether an `objectSelector` matches that pod.
std::string encode_dry_run_vpa(const Name& ns, const StringMap& labels = {});

bool dry_run_vpa_was_mutated(std::string_view created);

}  // namespace plumb::kube
