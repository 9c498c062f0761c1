#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// The running actors and their parents. Reading it sends no message, so it also lists actors that
/// are stuck. Thread-safe.
class ActorRegistry {
 public:
  /// How many per-VPA actors are listed under one supervisor. The others are summed in one row.
  static constexpr std::size_t most_listed = 20;

  /// What a restarted actor has in common with the one that failed.
  struct Identity {
    ActorId parent = ActorId::none;
    kube::ObjectKey vpa;
    Name kind;

    auto operator<=>(const Identity&) const = default;
  };

  /// `mailbox` is read until the actor leaves.
  void enter(ActorId actor, Identity identity, const std::atomic<std::int64_t>& mailbox);
  void label(ActorId actor, Name text);
  void leave(ActorId actor, bool has_failed);

  /// That VPA's actor will not be started again.
  void forget(ActorId parent, const kube::ObjectKey& vpa);

  /// Per-VPA actors are ordered by whether `preferred` covers them, then by restarts, then by
  /// mailbox depth.
  std::vector<ActorRow> tree(const Target& preferred = {}) const;

 private:
  struct Member {
    Identity identity;
    const std::atomic<std::int64_t>* mailbox;
    Name label;
  };

  mutable std::mutex mutex_;
  std::map<ActorId, Member> members_;
  std::map<Identity, std::int64_t> failures_;
};

}  // namespace plumb::tracing
