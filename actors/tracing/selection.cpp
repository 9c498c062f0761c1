#include "actors/tracing/selection.hpp"

namespace plumb::tracing {

Result<> Selection::add(const Target& target, Uptime until) {
  const std::scoped_lock lock{mutex_};
  if (const auto known = std::ranges::find(entries_, target, &Entry::target);
      known != entries_.end()) {
    known->until = std::max(known->until, until);
    return {};
  }
  if (entries_.size() == most_targets) {
    return fail("{} targets are being traced already; trace a namespace, or all", most_targets);
  }
  entries_.push_back({target, until});
  is_on_ = true;
  return {};
}

void Selection::clear() {
  const std::scoped_lock lock{mutex_};
  entries_.clear();
  is_on_ = false;
}

bool Selection::covers(const kube::ObjectKey& vpa, Uptime now) {
  const std::scoped_lock lock{mutex_};
  drop_expired(now);
  return std::ranges::any_of(entries_, [&](const Entry& one) { return one.target.covers(vpa); });
}

std::vector<Selection::Entry> Selection::entries(Uptime now) {
  const std::scoped_lock lock{mutex_};
  drop_expired(now);
  return entries_;
}

void Selection::drop_expired(Uptime now) {
  if (std::erase_if(entries_, [&](const Entry& one) { return one.until <= now; }) > 0)
    is_on_ = !entries_.empty();
}

}  // namespace plumb::tracing
