#pragma once

#include <memory>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// With the value `true`, on a VPA or a namespace, it stops evictions and resizes there.
inline constexpr std::string_view paused_annotation = "plumb.vpa/paused";

struct Namespace {
  Metadata meta;
  bool is_paused = false;
  /// Of every SizingPolicy.
  bool opts_out = false;
  StringMap labels;
};

using NamespacePtr = std::shared_ptr<const Namespace>;

/// Throws `DecodeError`.
Namespace decode_namespace(const Json& object);

}  // namespace plumb::kube
