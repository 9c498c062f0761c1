#pragma once

#include <vector>

#include "kube/api/event.hpp"
#include "sizing/status/status.hpp"

namespace plumb::actors {

/// Tells, once, of the recommender's conditions that need a person: a missing target, a mistyped
/// container, a rival VPA or HPA, a cap at the largest node.
class TroubleNotice {
 public:
  /// Logs those in `part` that the VPA's status does not show yet, and gives their events.
  std::vector<kube::Event> announce(const kube::Vpa& vpa, const sizing::StatusPart& part);

 private:
  /// A hash of what was last told. The status may take a while to show it, or never do.
  std::uint32_t told_ = 0;
};

}  // namespace plumb::actors
