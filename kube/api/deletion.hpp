#pragma once

#include <string>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// Evicts this very pod, never a later one of the same name.
std::string encode_eviction(const Metadata& pod);

/// Deletes this very version of an object.
std::string encode_deletion(const Metadata& object);

}  // namespace plumb::kube
