#pragma once

#include "messages/leadership.hpp"

namespace plumb::actors {

/// Decides when the recommender or the updater sends its part of a status to the status writer.
///
/// An unchanged part is sent again only with `resend`, which the caller sets once per interval.
/// This retries a failed write, but cannot cause a write loop with another program.
class StatusAuthor {
 public:
  std::optional<msg::ProposeStatus> consider(const kube::VpaPtr& vpa, sizing::StatusPart part,
                                             Time now, bool resend);

 private:
  /// Hashes of the last part and of the VPA's resourceVersion. Copies would add 5% to memory use.
  std::size_t last_considered_ = 0;
  std::uint64_t proposed_on_ = 0;
};

}  // namespace plumb::actors
