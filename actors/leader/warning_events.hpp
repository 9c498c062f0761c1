#pragma once

#include <vector>

#include "kube/api/event.hpp"
#include "sizing/status/status.hpp"

namespace plumb::actors {

/// Makes one Warning event for each new or changed condition whose row says `Warns::yes`.
class WarningEvents {
 public:
  /// Logs the conditions in `part` that are not in the VPA's status yet, and returns their events.
  std::vector<kube::Event> announce(const kube::Vpa& vpa, const sizing::StatusPart& part);

 private:
  /// Prevents repeats while the status write is pending, or if it keeps failing.
  std::uint32_t last_announced_ = 0;
};

}  // namespace plumb::actors
