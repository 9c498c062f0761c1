#pragma once

#include <string>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// Names the pod's UID, so a later pod of the same name is never evicted. With `only_this_version`,
/// the eviction also fails with a conflict if the pod has changed.
std::string encode_eviction(const Metadata& pod, bool only_this_version = false);

/// Has the object's UID and resourceVersion as preconditions.
std::string encode_deletion(const Metadata& object);

}  // namespace plumb::kube
