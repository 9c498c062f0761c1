#pragma once

#include <string>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// Evicts this very pod, never a later one of the same name. With `only_this_version` it conflicts
/// if the pod has changed since.
std::string encode_eviction(const Metadata& pod, bool only_this_version = false);

/// Deletes this very version of an object.
std::string encode_deletion(const Metadata& object);

}  // namespace plumb::kube
