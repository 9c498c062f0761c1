#pragma once

#include "sizing/pod/floors.hpp"

namespace plumb::sizing {

/// One resource of a container that a pin or a pause gives a size.
struct FixedSubject {
  Resource resource;
  /// Zero if the container has none.
  Amount own_limit;
  const LimitRule& rule;
  /// False under `RequestsOnly`.
  bool sets_limit = true;
};

/// Sets `floors.fixed`, with the limit that goes with it. What `floors` has so far goes before it,
/// so that must be only a person's increases of the template.
void fix_size(ResourceFloors& floors, FixedSize fixed, const FixedSubject& subject);

}  // namespace plumb::sizing
