#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

/// The size that a workload's pods had before one at the new size found no node.
struct PreviousSize {
  /// By container.
  std::map<Name, ResourceList> requests;
  /// How often in a row the new size has had to give way.
  int failures = 0;

  bool operator==(const PreviousSize&) const = default;
};

/// `{"failures":1,"requests":{"app":{"cpu":"50m"}},"version":1}`
std::string encode_previous_size(const PreviousSize& size);

/// Reads the JSON at the end of a text. Nothing if there is none, or it has another version.
std::optional<PreviousSize> decode_previous_size(std::string_view text);

}  // namespace plumb::kube
