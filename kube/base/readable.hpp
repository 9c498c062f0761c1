#pragma once

#include <string>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

/// For messages to people: `587m`, `1500Mi`, and `599.6Mi` rather than `628694953`. A quantity that
/// a person may have written stays as it is, and any other memory is rounded to four figures.
std::string readable(Resource resource, const Quantity& quantity);

/// To the second, without units that are zero: `24h`, `1h5m`, `45s`.
std::string readable(Duration span);

inline std::string readable(Resource resource, Amount amount) {
  return readable(resource, quantity_of(resource, amount));
}

}  // namespace plumb::kube
