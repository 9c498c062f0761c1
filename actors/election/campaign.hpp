#pragma once

#include "actors/settings.hpp"
#include "kube/api/lease.hpp"

namespace plumb::actors {

/// One candidate's knowledge of the Lease, and the rules of the election. It does no I/O.
///
/// Times in the Lease are never compared with ours. A record lasts for its stated duration from
/// when we saw it change, and every write names the version that it replaces, so stale knowledge
/// can delay a takeover but never cause one.
class Campaign {
 public:
  explicit Campaign(ElectionSettings settings) : settings_(std::move(settings)) {}

  /// A watch and a read may overtake each other, so an older record from the same holder is
  /// ignored.
  void observe(kube::LeasePtr lease, Uptime now);

  /// What a read after a conflict found; null if there is no Lease.
  void correct(kube::LeasePtr lease, Uptime now);

  /// Our write was accepted. Gives the time until which nobody else can be leading.
  Uptime note_written(kube::LeasePtr lease, Uptime sent_at);

  bool is_known() const { return is_known_; }
  bool is_ours() const { return lease_ && lease_->spec.holder == settings_.identity; }

  /// From when we may write our claim.
  Uptime claimable_at() const;

  kube::LeaseSpec claim(Time now) const;
  kube::LeaseSpec release(Time now) const;

  const kube::LeasePtr& lease() const { return lease_; }
  const ElectionSettings& settings() const { return settings_; }

 private:
  ElectionSettings settings_;
  kube::LeasePtr lease_;
  bool is_known_ = false;
  Uptime changed_at_;
  Uptime vacant_from_;
  Uptime visibly_renewed_at_;
};

}  // namespace plumb::actors
