#pragma once

#include "kube/api/workload.hpp"

namespace plumb::kube {

/// What could be read of an owner whose kind is not built in.
struct CustomOwner {
  std::optional<Scale> scale;
  /// Why there is no `scale`, as in `has no scale subresource`.
  Name without_scale;
  /// Whether the object itself has been read, so that `controller` is known.
  bool is_read = false;
  std::optional<ObjectRef> controller;
  /// Why it could not be read, with the remedy. Empty if that has not been tried.
  Name unread_because;
  /// The API server has said that there is no such object.
  bool is_missing = false;
  /// Set if the object itself has been read.
  Name uid;

  /// No owner has an empty UID.
  bool has_uid(const Name& stated) const {
    return !stated.empty() && (stated == uid || (scale && stated == scale->uid));
  }

  bool operator==(const CustomOwner&) const = default;
};

}  // namespace plumb::kube
