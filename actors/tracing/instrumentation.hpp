#pragma once

#include "actors/tracing/causes.hpp"
#include "actors/tracing/tracer.hpp"
#include "messages/caf.hpp"

namespace plumb::tracing {

/// Counts, times and traces one actor's messages. Only that actor may call it, except for
/// `receive`.
///
/// A trace concerns one VPA or none. A message concerns the VPA whose actor receives it, or else
/// that of its cause; where that is another VPA than the cause's, a new trace begins.
class Instrumentation {
 public:
  /// An HTTP request in flight.
  struct Request {
    /// The cause of its reply.
    Cause effect;
    /// Null unless it is traced.
    std::unique_ptr<Span> span;
  };

  Instrumentation(Tracer& tracer, const char* kind, caf::actor_id actor);
  Instrumentation(const Instrumentation&) = delete;
  Instrumentation& operator=(const Instrumentation&) = delete;
  ~Instrumentation();

  const char* kind() const { return kind_.text; }

  /// For the actor tree.
  void label(std::string_view text);
  void set_queue_depth(std::size_t depth);

  /// On the sender's thread. Gives what is to go into the mailbox.
  caf::mailbox_element_ptr receive(caf::mailbox_element_ptr mail);

  /// For work that no message causes.
  void run(std::string_view trigger, const std::function<void()>& work);
  caf::invoke_message_result consume(caf::scheduled_actor& actor, caf::mailbox_element& mail);
  void note_alarm(Uptime due);
  void end(const caf::error& reason);

  /// The next actor that this one spawns works for that VPA.
  static void expect_child_for(const kube::ObjectKey& vpa);
  void forget_child(const kube::ObjectKey& vpa);

  /// See `decided`.
  static void keep(Decision decision);

  /// For a message that concerns many VPAs. Copies its span into one VPA's trace, and returns the
  /// cause for the work on that VPA. If `cause` is empty, `detail` is the trigger of a new trace.
  Cause share(const kube::ObjectKey& vpa, const Cause& cause, std::string_view detail = {});

  /// Stores the cause until its VPA is processed. Of several causes the first is kept, unless a
  /// later one follows from an OOM kill or from a decision, or has a higher rank.
  void queue(const kube::ObjectKey& vpa, Cause cause = current_cause(), int rank = 0);

  /// Takes the stored cause. With `waited_for`, it also does what `after_wait` does.
  Cause unqueue(const kube::ObjectKey& vpa, std::string_view waited_for = {});

  /// Adds the time since `since` to the trace, unless that was during the current message.
  /// `waited_for` is static text.
  Cause after_wait(Cause cause, Uptime since, std::string_view waited_for);

  Request begin_request(const Cause& cause);
  /// Call it on the message that brings the reply.
  void end_request(Request request, const std::function<std::string()>& detail, bool has_failed);

 private:
  struct Alarm;
  struct Queue;
  class Envelope;
  class HandlerScope;

  Cause cause_of_alarm(const caf::mailbox_element& mail);
  /// The next step after `cause`, or else the start of a trace.
  Cause follow(const Cause& cause, const kube::ObjectKey& vpa, const Name& trigger,
               Uptime sent) const;
  bool is_traced(const kube::ObjectKey& vpa) const;
  /// Gives the span its place under `cause`, and makes it the origin of `effect`.
  void place(Span& span, const Cause& cause, Cause& effect, Uptime sent) const;
  Span own_span(std::string_view type) const;

  ActorKind& kind_;
  ActorId id_;
  /// Empty unless the actor works for one VPA.
  kube::ObjectKey vpa_;
  ActorLoad load_;
  /// Both are null while they are not needed.
  std::unique_ptr<Alarm> alarm_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace plumb::tracing
