#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// What an actor counts of itself. Other threads read it.
struct ActorLoad {
  /// Far below 0 once the actor has ended.
  std::atomic<std::int64_t> mailbox = 0;
  std::atomic<std::int64_t> queued = 0;
  std::atomic<std::int64_t> handled = 0;
  /// Without the message that it is handling now.
  std::atomic<Duration> busy{};
  /// `Uptime::max()` between messages.
  std::atomic<Uptime> handling_since = Uptime::max();
};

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

  /// `load` is read until the actor leaves.
  void enter(ActorId actor, Identity identity, const ActorLoad& load, Uptime now);
  void label(ActorId actor, Name text);
  void leave(ActorId actor, bool has_failed);

  /// That VPA's actor will not be started again.
  void forget(ActorId parent, const kube::ObjectKey& vpa);

  /// Per-VPA actors are ordered by whether `preferred` covers them, then by restarts, then by
  /// mailbox depth, then by how busy they are.
  std::vector<ActorRow> tree(const Target& preferred, Uptime now);

 private:
  struct Member {
    Identity identity;
    const ActorLoad* load;
    Name label;
    /// The last reading of `load`, and the rates up to it.
    Uptime read_at;
    std::int64_t handled = 0;
    Duration busy{};
    float rate = 0;
    float busy_share = 0;

    void read(Uptime now);
  };

  std::mutex mutex_;
  std::map<ActorId, Member> members_;
  std::map<Identity, std::int64_t> failures_;
};

}  // namespace plumb::tracing
