#pragma once

#include <cstdint>
#include <string>

#include "kube/api/pin.hpp"

namespace plumb::sizing {

enum class SizedBy : std::uint8_t { recommendation, pin };

inline SizedBy sized_by(const kube::Pin* pin) {
  return pin ? SizedBy::pin : SizedBy::recommendation;
}

/// A pin goes before `minAllowed` and `maxAllowed`, so advice to change those names the pin
/// instead.
std::string remedy_when(SizedBy sized_by, std::string_view remedy);

}  // namespace plumb::sizing
