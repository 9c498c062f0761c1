#pragma once

#include "kube/base/name.hpp"

namespace plumb::kube {

/// A hash of a pod's name. It is saved as 12 hexadecimal digits instead of up to 253 letters.
enum class PodId : std::uint64_t {};

inline PodId pod_id(std::string_view pod_name) {
  const auto hash = stable_hash(pod_name);
  return PodId{(hash ^ (hash >> 48U)) & 0xffff'ffff'ffffU};
}

}  // namespace plumb::kube
