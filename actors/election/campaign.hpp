#pragma once

#include "config/settings.hpp"
#include "kube/api/lease.hpp"
#include "kube/client/request.hpp"

namespace plumb::actors {

/// One candidate's knowledge of the Lease, and the rules of the election. It does no I/O.
///
/// No time in the Lease decides who leads. A record lasts for its stated duration from
/// when we saw it change, and every write names the version that it replaces, so stale knowledge
/// can delay a takeover but never cause one.
class Campaign {
 public:
  /// A write that takes or renews the Lease.
  struct Claim {
    kube::Request request;
    Uptime sent_at;
    /// Upstream compares records at whole seconds, so it may not notice every renewal.
    bool is_visible = false;
    /// The latest that an earlier leader can have acted. Nothing if there was none.
    std::optional<Uptime> earlier_term_ended;
  };

  explicit Campaign(ElectionSettings settings) : settings_(std::move(settings)) {}

  /// A watch and a read may overtake each other, so a record older than the known one is ignored.
  /// Null means that there is no Lease.
  void observe(kube::LeasePtr lease, Uptime now);

  /// What a read after a conflict found, which counts even if it looks older.
  void correct(kube::LeasePtr lease, Uptime now);

  /// The claim was accepted. Gives the time until which nobody else can be leading.
  Uptime note_won(const Claim& claim, kube::LeasePtr lease);

  bool is_ours() const { return lease_ && lease_->spec.holder == settings_.identity; }

  /// From when we may write our claim. Never, until the Lease has been read.
  Uptime claimable_at() const;

  kube::Request read() const;
  Claim claim(Time now, Uptime uptime) const;
  kube::Request release(Time now) const;

  const kube::LeasePtr& lease() const { return lease_; }
  const ElectionSettings& settings() const { return settings_; }

 private:
  std::optional<Uptime> end_of_earlier_term(Time now, Uptime uptime) const;
  kube::Request write(const kube::LeaseSpec& spec) const;

  ElectionSettings settings_;
  kube::LeasePtr lease_;
  Uptime changed_at_;
  /// While there is no Lease.
  std::optional<Uptime> vacant_from_;
  Uptime visibly_renewed_at_;
  bool has_seen_holder_ = false;
};

}  // namespace plumb::actors
