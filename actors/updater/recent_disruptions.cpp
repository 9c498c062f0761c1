#include "actors/updater/recent_disruptions.hpp"

#include "sizing/update/action_tracker.hpp"

namespace plumb::actors {

void RecentDisruptions::note_sent(const sizing::Action& action, Time now) {
  if (!action.pod->ready_since || !action.disrupts()) return;
  const std::scoped_lock lock{mutex_};
  if (now - swept_at_ >= sizing::doubt_lasts) {
    std::erase_if(sent_,
                  [&](const auto& one) { return now - one.second.at >= sizing::doubt_lasts; });
    swept_at_ = now;
  }
  sent_.insert_or_assign(action.pod->meta.uid, Sent{action.pod, now});
}

void RecentDisruptions::note_outcome(const sizing::Action& action, const sizing::Outcome& outcome) {
  using enum sizing::Outcome::Type;
  if (outcome.type == accepted || outcome.type == unknown) return;
  const std::scoped_lock lock{mutex_};
  sent_.erase(action.pod->meta.uid);
}

bool RecentDisruptions::has(const kube::Pod& pod, Time now) const {
  const std::scoped_lock lock{mutex_};
  const auto sent = sent_.find(pod.meta.uid);
  return sent != sent_.end() && now - sent->second.at < sizing::doubt_lasts &&
         !sizing::was_resized_since(*sent->second.before, pod);
}

}  // namespace plumb::actors
