#include "sizing/decrease/trial_breaker.hpp"

#include <set>

namespace plumb::sizing {
namespace {

constexpr Duration trials_count_for = 1h;
constexpr Duration trials_pause_for = 1h;

}  // namespace

void TrialBreaker::note(const kube::ObjectKey& vpa, const kube::SizeRecord& record, Time now) {
  const auto is_forgotten = [&](Time time) {
    return now - time > trials_count_for + trials_pause_for;
  };
  if (now - pruned_at_ > trials_count_for) {
    std::erase_if(by_vpa_, [&](const auto& one) { return is_forgotten(one.second.last_ran); });
    pruned_at_ = now;
  }
  // Anyone who may write a checkpoint could put the time far ahead.
  if (record.last_trial_ended > now + 1min) return;
  const bool is_running = record.trial && !record.trial->restart_counts.empty();
  const auto last_ran = is_running ? now : record.last_trial_ended;
  if (is_forgotten(last_ran)) return;
  auto& trials = by_vpa_[vpa];
  trials.last_ran = std::max(trials.last_ran, last_ran);
  if (!record.last_trial_failed || record.last_trial_ended <= trials.last_failed) return;
  trials.last_failed = record.last_trial_ended;
  last_failure_ = std::max(last_failure_, trials.last_failed);
  has_new_failure_ = true;
}

void TrialBreaker::judge() {
  if (!std::exchange(has_new_failure_, false)) return;
  const auto since = last_failure_ - trials_count_for;
  std::int64_t all = 0;
  std::int64_t failed = 0;
  std::set<Name> namespaces;
  for (const auto& [vpa, trials] : by_vpa_) {
    all += trials.last_ran > since ? 1 : 0;
    if (trials.last_failed <= since) continue;
    ++failed;
    namespaces.insert(vpa.ns);
  }
  if (5 * failed > all && namespaces.size() >= 3) paused_until_ = last_failure_ + trials_pause_for;
}

}  // namespace plumb::sizing
