#pragma once

#include "messages/leadership.hpp"

namespace plumb::actors {

/// Decides when an author has news for the status writer.
///
/// It repeats itself only when asked to insist, once an interval. So a refused write is tried
/// again, yet another program that keeps overwriting the status cannot start a write storm.
class StatusAuthor {
 public:
  std::optional<msg::ProposeStatus> consider(const kube::VpaPtr& vpa, sizing::StatusPart part,
                                             Time now, bool insists);

 private:
  /// Hashes of a part and of a version. Copies would add a twentieth to Plumb's memory.
  std::size_t last_considered_ = 0;
  std::uint64_t proposed_on_ = 0;
};

}  // namespace plumb::actors
