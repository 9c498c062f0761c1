#pragma once

#include <cctz/time_zone.h>

#include "kube/base/result.hpp"

namespace plumb::kube {

/// Takes a name from the IANA database, such as `Europe/Berlin`, and never a path.
Result<cctz::time_zone> time_zone_named(std::string_view name);

}  // namespace plumb::kube
