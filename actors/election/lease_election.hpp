#pragma once

#include "config/settings.hpp"
#include "kube/api/lease.hpp"
#include "kube/client/request.hpp"

namespace plumb::actors {

/// The rules of leader election, and what this replica knows of the Lease. It does no I/O.
///
/// The timestamps in the Lease never decide who leads. A Lease expires its duration after this
/// replica last saw it change. Every write has a resourceVersion, so a stale cache can delay a
/// takeover but never cause one.
class LeaseElection {
 public:
  /// A write that acquires or renews the Lease.
  struct Attempt {
    kube::Request request;
    Uptime sent_at;
    /// Whether upstream would notice this renewal. It compares `renewTime` in whole seconds.
    bool is_visible = false;
    /// The latest time at which an earlier leader can have acted. Nothing if there was none.
    std::optional<Uptime> earlier_term_ended;
    /// For people: who had the Lease before, and for how long nobody has led.
    std::string handover;
  };

  explicit LeaseElection(ElectionSettings settings) : settings_(std::move(settings)) {}

  /// Ignores a Lease that is older than the known one, because a watch and a read can arrive out of
  /// order. Null means that there is no Lease.
  void observe(kube::LeasePtr lease, Uptime now);

  /// Accepts the Lease even if it looks older. Use it for a read after a conflict.
  void overwrite(kube::LeasePtr lease, Uptime now);

  /// Call this when the write has succeeded. Returns the time until which no other replica can
  /// lead.
  Uptime note_won(const Attempt& attempt, kube::LeasePtr lease);

  bool is_ours() const { return lease_ && lease_->spec.holder == settings_.identity; }

  /// When this replica may try to acquire the Lease. Never, until the Lease has been read.
  Uptime acquirable_at() const;

  kube::Request read() const;
  Attempt acquire_or_renew(Time now, Uptime uptime) const;
  kube::Request release(Time now) const;

  const kube::LeasePtr& lease() const { return lease_; }
  const ElectionSettings& settings() const { return settings_; }

 private:
  std::optional<Uptime> end_of_earlier_term(Time now, Uptime uptime) const;
  std::string describe_handover(Time now) const;
  kube::Request write(const kube::LeaseSpec& spec) const;

  ElectionSettings settings_;
  kube::LeasePtr lease_;
  Uptime changed_at_;
  /// Used only while there is no Lease.
  std::optional<Uptime> free_from_;
  Uptime visibly_renewed_at_;
  /// Empty until a holder has been seen.
  std::string last_holder_;
};

}  // namespace plumb::actors
