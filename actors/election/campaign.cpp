#include "actors/election/campaign.hpp"

namespace plumb::actors {
namespace {

std::chrono::sys_seconds second_of_renewal(const kube::Lease& lease) {
  return std::chrono::floor<std::chrono::seconds>(lease.spec.renewed.value_or(Time{}));
}

}  // namespace

void Campaign::observe(kube::LeasePtr lease, Uptime now) {
  const bool is_older = lease && lease_ && lease->spec.holder == lease_->spec.holder &&
                        lease->spec.acquired == lease_->spec.acquired &&
                        lease->spec.renewed < lease_->spec.renewed;
  if (!is_older) correct(std::move(lease), now);
}

void Campaign::correct(kube::LeasePtr lease, Uptime now) {
  if (lease && (!lease_ || lease->spec != lease_->spec)) changed_at_ = now;
  // Deleting the Lease does not stop its holder, who must still be waited out.
  if (!lease && lease_) vacant_from_ = claimable_at();
  lease_ = std::move(lease);
  is_known_ = true;
}

Uptime Campaign::note_written(kube::LeasePtr lease, Uptime sent_at) {
  // Upstream compares records at whole seconds, so it may not notice every renewal.
  if (!is_ours() || second_of_renewal(*lease) != second_of_renewal(*lease_)) {
    visibly_renewed_at_ = sent_at;
  }
  const Duration duration = lease->spec.duration;
  correct(std::move(lease), sent_at);
  return std::min(sent_at + settings_.renew_deadline, visibly_renewed_at_ + duration * 95 / 100);
}

Uptime Campaign::claimable_at() const {
  if (!lease_) return vacant_from_;
  if (is_ours() || lease_->spec.holder.empty()) return {};
  return changed_at_ + lease_->spec.duration;
}

kube::LeaseSpec Campaign::claim(Time now) const {
  kube::LeaseSpec spec{
      .holder = settings_.identity,
      .duration = std::chrono::floor<std::chrono::seconds>(settings_.lease_duration),
      .acquired = now,
      .renewed = now};
  if (lease_) spec.transitions = lease_->spec.transitions + (is_ours() ? 0 : 1);
  if (is_ours()) spec.acquired = lease_->spec.acquired;
  return spec;
}

kube::LeaseSpec Campaign::release(Time now) const {
  return {.duration = 1s, .acquired = now, .renewed = now, .transitions = lease_->spec.transitions};
}

}  // namespace plumb::actors
