#pragma once

#include <memory>

#include "kube/api/metadata.hpp"
#include "kube/api/pause.hpp"

namespace plumb::kube {

struct Namespace {
  Metadata meta;
  /// Each is null if there is none. Only `system_namespace` can pause the cluster.
  PausePtr pause;
  PausePtr cluster_pause;
  /// Of every SizingPolicy.
  bool opts_out = false;
  StringMap labels;
};

using NamespacePtr = std::shared_ptr<const Namespace>;

/// Throws `DecodeError`.
Namespace decode_namespace(const Json& object);

}  // namespace plumb::kube
