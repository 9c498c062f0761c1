#pragma once

#include <string>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// A VPA with no update mode. Created as a dry run, it shows whether the API server reaches a
/// webhook in that namespace: only a webhook gives it one. With a pod's `labels`, it also shows
/// whether an `objectSelector` lets that pod through.
std::string encode_dry_run_pod(const Name& ns, const StringMap& labels = {});

bool dry_run_pod_was_mutated(std::string_view created);

}  // namespace plumb::kube
