#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// Who is alive, and whose child. Reading it asks no actor, so it also shows one that is stuck.
/// Safe between threads.
class ActorRegistry {
 public:
  /// Of one supervisor's VPAs. The others share a line.
  static constexpr std::size_t most_listed = 20;

  /// What a restarted actor has in common with the one that failed.
  struct Post {
    ActorId parent = ActorId::none;
    kube::ObjectKey vpa;
    Name kind;

    auto operator<=>(const Post&) const = default;
  };

  /// `mailbox` is read until the actor leaves.
  void enter(ActorId actor, Post post, const std::atomic<std::int64_t>& mailbox);
  void label(ActorId actor, Name text);
  void leave(ActorId actor, bool has_failed);

  /// That VPA's actor will not be started again.
  void forget(ActorId parent, const kube::ObjectKey& vpa);

  /// Of the VPAs' actors, the target's come first, then those with restarts, then those with mail.
  std::vector<ActorRow> tree(const Target& foremost = {}) const;

 private:
  struct Member {
    Post post;
    const std::atomic<std::int64_t>* mailbox;
    Name label;
  };

  mutable std::mutex mutex_;
  std::map<ActorId, Member> members_;
  std::map<Post, std::int64_t> failures_;
};

}  // namespace plumb::tracing
