#include "actors/election/lease_election.hpp"

#include <tuple>

#include "kube/api/kinds.hpp"

namespace plumb::actors {
namespace {

/// Between two transitions all times come from one holder's clock, so they can be compared.
auto order_of(const kube::Lease& lease) {
  return std::tuple{lease.meta.created, lease.spec.transitions, lease.spec.renewed};
}

std::chrono::sys_seconds second_of_renewal(const kube::LeaseSpec& spec) {
  return std::chrono::floor<std::chrono::seconds>(spec.renewed.value_or(Time{}));
}

}  // namespace

void LeaseElection::observe(kube::LeasePtr lease, Uptime now) {
  const bool is_older = lease && lease_ && order_of(*lease) < order_of(*lease_);
  if (!is_older) overwrite(std::move(lease), now);
}

void LeaseElection::overwrite(kube::LeasePtr lease, Uptime now) {
  if (lease && (!lease_ || lease->spec != lease_->spec)) changed_at_ = now;
  // Deleting the Lease does not stop its holder, so wait until it would have expired.
  if (!lease) free_from_ = lease_ ? acquirable_at() : free_from_.value_or(now);
  if (lease && !lease->spec.holder.empty()) last_holder_ = lease->spec.holder;
  lease_ = std::move(lease);
}

Uptime LeaseElection::note_won(const Attempt& attempt, kube::LeasePtr lease) {
  if (attempt.is_visible) visibly_renewed_at_ = attempt.sent_at;
  const Duration duration = lease->spec.duration;
  overwrite(std::move(lease), attempt.sent_at);
  return std::min(attempt.sent_at + settings_.renew_deadline,
                  visibly_renewed_at_ + duration * 95 / 100);
}

Uptime LeaseElection::acquirable_at() const {
  if (!lease_) return free_from_.value_or(Uptime::max());
  if (is_ours() || lease_->spec.holder.empty()) return {};
  return changed_at_ + lease_->spec.duration;
}

kube::Request LeaseElection::read() const {
  return {.path = kube::kinds::lease.path(settings_.lease)};
}

LeaseElection::Attempt LeaseElection::acquire_or_renew(Time now, Uptime uptime) const {
  kube::LeaseSpec spec{
      .holder = settings_.identity,
      .duration = std::chrono::floor<std::chrono::seconds>(settings_.lease_duration),
      .acquired = is_ours() ? lease_->spec.acquired : now,
      .renewed = now};
  if (lease_) spec.transitions = lease_->spec.transitions + (is_ours() ? 0 : 1);
  return {write(spec), uptime,
          !is_ours() || second_of_renewal(spec) != second_of_renewal(lease_->spec),
          end_of_earlier_term(now, uptime), describe_handover(now)};
}

std::string LeaseElection::describe_handover(Time now) const {
  if (!lease_) return "which did not exist";
  const auto& spec = lease_->spec;
  const auto holder = last_holder_.empty() ? "its last holder" : last_holder_;
  return fmt::format("{:.1f}s after {} {}",
                     to_seconds(now - std::min(spec.renewed.value_or(now), now)), holder,
                     spec.holder.empty() ? "released it" : "last renewed it");
}

std::optional<Uptime> LeaseElection::end_of_earlier_term(Time now, Uptime uptime) const {
  if (!lease_ || is_ours()) return last_holder_.empty() ? std::nullopt : std::optional{uptime};
  if (!lease_->spec.holder.empty()) return std::min(uptime, changed_at_ + settings_.renew_deadline);
  if (!last_holder_.empty()) return changed_at_;
  // The Lease was released before this replica started. Only its `renewTime` says when.
  const auto released = std::clamp(lease_->spec.renewed.value_or(now), now - 24h, now);
  return std::min(changed_at_, uptime - (now - released));
}

kube::Request LeaseElection::release(Time now) const {
  return write(
      {.duration = 1s, .acquired = now, .renewed = now, .transitions = lease_->spec.transitions});
}

kube::Request LeaseElection::write(const kube::LeaseSpec& spec) const {
  const auto& key = settings_.lease;
  auto body = encode_lease(key, spec, lease_.get());
  if (lease_) return {kube::Method::put, kube::kinds::lease.path(key), std::move(body)};
  return {kube::Method::post, kube::kinds::lease.path(key.ns), std::move(body)};
}

}  // namespace plumb::actors
