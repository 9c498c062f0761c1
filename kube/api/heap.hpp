#pragma once

#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// The heap that a container's command, arguments or environment give to a JVM, Go or Node.js.
struct Heap {
  /// Zero if none is stated.
  Amount bytes;
  /// How much of the memory limit the heap takes. Zero if that is not known.
  float share_of_limit = 0;
  /// The process derives a setting from the memory limit when it starts.
  bool follows_limit = false;

  bool operator==(const Heap&) const = default;
};

/// Reads one item of a pod's `containers`. A setting that it cannot read counts as absent.
///
/// Within the command line or one variable, the last setting wins. Among them the largest wins,
/// because a start script decides which variables reach the process.
Heap decode_heap(const Json& container);

}  // namespace plumb::kube
