#include "actors/leader/failing_writes.hpp"

namespace plumb::actors {

void FailingWrites::note_failure(const kube::ObjectKey& vpa, Uptime now) {
  last_failures_[vpa] = now;
  publish();
}

void FailingWrites::note_success(const kube::ObjectKey& vpa) {
  if (last_failures_.erase(vpa) > 0) publish();
}

Uptime FailingWrites::forget_old(Uptime now) {
  if (!last_failures_.empty() && now >= next_sweep_) {
    next_sweep_ = now + 30s;
    std::erase_if(last_failures_, [&](const auto& one) { return now - one.second >= counts_for; });
    publish();
  }
  return last_failures_.empty() ? Uptime::max() : next_sweep_;
}

void FailingWrites::clear() {
  last_failures_ = {};
  publish();
}

}  // namespace plumb::actors
