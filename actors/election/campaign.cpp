#include "actors/election/campaign.hpp"

#include <tuple>

#include "kube/api/kinds.hpp"

namespace plumb::actors {
namespace {

/// Between two transitions all times come from one holder's clock, so they can be compared.
auto place_in_history(const kube::Lease& lease) {
  return std::tuple{lease.meta.created, lease.spec.transitions, lease.spec.renewed};
}

std::chrono::sys_seconds second_of_renewal(const kube::LeaseSpec& spec) {
  return std::chrono::floor<std::chrono::seconds>(spec.renewed.value_or(Time{}));
}

}  // namespace

void Campaign::observe(kube::LeasePtr lease, Uptime now) {
  const bool is_older = lease && lease_ && place_in_history(*lease) < place_in_history(*lease_);
  if (!is_older) correct(std::move(lease), now);
}

void Campaign::correct(kube::LeasePtr lease, Uptime now) {
  if (lease && (!lease_ || lease->spec != lease_->spec)) changed_at_ = now;
  // Deleting the Lease does not stop its holder, who must still be waited out.
  if (!lease) vacant_from_ = lease_ ? claimable_at() : vacant_from_.value_or(now);
  has_seen_holder_ |= lease && !lease->spec.holder.empty();
  lease_ = std::move(lease);
}

Uptime Campaign::note_won(const Claim& claim, kube::LeasePtr lease) {
  if (claim.is_visible) visibly_renewed_at_ = claim.sent_at;
  const Duration duration = lease->spec.duration;
  correct(std::move(lease), claim.sent_at);
  return std::min(claim.sent_at + settings_.renew_deadline,
                  visibly_renewed_at_ + duration * 95 / 100);
}

Uptime Campaign::claimable_at() const {
  if (!lease_) return vacant_from_.value_or(Uptime::max());
  if (is_ours() || lease_->spec.holder.empty()) return {};
  return changed_at_ + lease_->spec.duration;
}

kube::Request Campaign::read() const { return {.path = kube::kinds::lease.path(settings_.lease)}; }

Campaign::Claim Campaign::claim(Time now, Uptime uptime) const {
  kube::LeaseSpec spec{
      .holder = settings_.identity,
      .duration = std::chrono::floor<std::chrono::seconds>(settings_.lease_duration),
      .acquired = is_ours() ? lease_->spec.acquired : now,
      .renewed = now};
  if (lease_) spec.transitions = lease_->spec.transitions + (is_ours() ? 0 : 1);
  return {write(spec), uptime,
          !is_ours() || second_of_renewal(spec) != second_of_renewal(lease_->spec),
          end_of_earlier_term(now, uptime)};
}

std::optional<Uptime> Campaign::end_of_earlier_term(Time now, Uptime uptime) const {
  if (!lease_ || is_ours()) return has_seen_holder_ ? std::optional{uptime} : std::nullopt;
  if (!lease_->spec.holder.empty()) return std::min(uptime, changed_at_ + settings_.renew_deadline);
  if (has_seen_holder_) return changed_at_;
  // It was released before this replica started, and only the releaser's clock says when.
  const auto released = std::clamp(lease_->spec.renewed.value_or(now), now - 24h, now);
  return std::min(changed_at_, uptime - (now - released));
}

kube::Request Campaign::release(Time now) const {
  return write(
      {.duration = 1s, .acquired = now, .renewed = now, .transitions = lease_->spec.transitions});
}

kube::Request Campaign::write(const kube::LeaseSpec& spec) const {
  const auto& key = settings_.lease;
  auto body = encode_lease(key, spec, lease_.get());
  if (lease_) return {kube::Method::put, kube::kinds::lease.path(key), std::move(body)};
  return {kube::Method::post, kube::kinds::lease.path(key.ns), std::move(body)};
}

}  // namespace plumb::actors
