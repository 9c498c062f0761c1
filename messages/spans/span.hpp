#pragma once

// The data that tracing records. The commands use this header without the actors.

#include <vector>

#include "config/trace_target.hpp"
#include "messages/spans/cause.hpp"
#include "messages/spans/decision.hpp"

namespace plumb::tracing {

enum class ActorId : std::uint64_t { none };

/// The types of the spans that are not messages. Neither has a `wait` and a `handling` both.
namespace span_type {
/// Time in a queue inside the receiver. The detail says what for.
inline constexpr std::string_view wait = "Wait";
/// From the sending of an HTTP request to the end of its reply.
inline constexpr std::string_view request = "Request";
}  // namespace span_type

/// One message, from its sending to the end of its handling, or one of `span_type`.
struct Span {
  SpanRef id;
  SpanId parent = SpanId::none;
  /// What led to it from another trace, such as a batch that concerned many VPAs.
  SpanRef link;
  /// Kinds of actor. The sender is `outside` for a thread that is no actor's.
  Name sender;
  Name receiver;
  ActorId receiver_id = ActorId::none;
  Name type;
  kube::ObjectKey vpa;
  /// Such as a request's method and path. Never a body, a query or a header.
  Name detail;
  Time triggered;
  Time sent;
  Duration wait{};
  Duration handling{};
  std::vector<Decision> decisions;
  /// A request has failed, or a decision is a failure.
  bool has_failed = false;

  Time began() const { return sent + wait; }
  Time ended() const { return began() + handling; }
  bool operator==(const Span&) const = default;
};

/// Spans are numbered in the order in which they ended.
struct SpanPage {
  std::vector<Span> spans;
  /// Where the next page begins.
  std::uint64_t next = 0;
  /// Spans before this page that left the buffer unread.
  std::uint64_t missed = 0;
  bool has_more = false;
};

/// A line of the actor tree. Its parent is the nearest line above with a lower level.
struct ActorRow {
  std::int64_t level = 0;
  Name kind;
  kube::ObjectKey vpa;
  /// 0 for an actor that has failed and is not back yet. Many VPAs' actors may share a line.
  std::int64_t running = 0;
  std::int64_t mailbox = 0;
  std::int64_t restarts = 0;
  /// Distinguishes actors of one kind, such as the resource that a watcher watches.
  Name label;
  /// What waits inside the actor, such as writes or requests.
  std::int64_t queued = 0;
  /// Since the tree was last read: messages handled per second, and the share of time that took.
  double rate = 0;
  double busy = 0;

  /// Makes this the line of both.
  void add(const ActorRow& other) {
    vpa = {};
    running += other.running;
    mailbox += other.mailbox;
    restarts += other.restarts;
    rate += other.rate;
    busy += other.busy;
  }

  bool operator==(const ActorRow&) const = default;
};

}  // namespace plumb::tracing
