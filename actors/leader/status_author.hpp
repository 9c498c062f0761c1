#pragma once

#include "messages/leadership.hpp"

namespace plumb::actors {

/// Decides when an author has something to tell the status writer.
///
/// It repeats itself only when asked to insist, once an interval. So a refused write is tried
/// again, yet another program that keeps overwriting the status cannot start a write storm.
class StatusAuthor {
 public:
  std::optional<msg::ProposeStatus> consider(const kube::VpaPtr& vpa, sizing::StatusPart part,
                                             Time now, bool insists) {
    const bool is_news = part != latest_;
    latest_ = std::move(part);
    // A proposal that is still on its way must be overtaken, even by what is stored already.
    const bool overtakes = is_news && proposed_on_ == vpa->meta.version;
    if (!is_news && !insists) return std::nullopt;
    const auto change = sizing::compare(vpa->status, sizing::with_part(vpa->status, *latest_, now));
    if (change == sizing::StatusChange::none && !overtakes) return std::nullopt;
    proposed_on_ = vpa->meta.version;
    return msg::ProposeStatus{vpa, *latest_};
  }

  const std::optional<sizing::StatusPart>& latest() const { return latest_; }

 private:
  std::optional<sizing::StatusPart> latest_;
  kube::ResourceVersion proposed_on_;
};

}  // namespace plumb::actors
