#pragma once

#include "actors/tracing/tracer.hpp"
#include "messages/caf.hpp"

namespace plumb::tracing {

/// Why this thread is doing what it does. Every message that it sends carries that along.
const Cause& current_cause();

/// Makes a cause the current one for as long as it lives.
class [[nodiscard]] CauseScope {
 public:
  explicit CauseScope(Cause cause);
  CauseScope(const CauseScope&) = delete;
  CauseScope& operator=(const CauseScope&) = delete;
  ~CauseScope();

 private:
  Cause cause_;
  const Cause* outer_;
};

/// Counts, times and traces one actor's messages. Only that actor may call it, except for
/// `receive`.
///
/// A trace concerns one VPA or none. A message concerns the VPA whose actor receives it, or else
/// that of its cause; where that is another VPA than the cause's, a new trace begins.
class Instrumentation {
 public:
  Instrumentation(Tracer& tracer, const char* kind, caf::actor_id actor);
  Instrumentation(const Instrumentation&) = delete;
  Instrumentation& operator=(const Instrumentation&) = delete;
  ~Instrumentation();

  const char* kind() const { return kind_.text; }
  bool is_on() const { return trace_state_ && kind_.tracer.selection.is_on(); }

  /// For the actor tree.
  void label(std::string_view text);

  /// On the sender's thread. Gives what is to go into the mailbox.
  caf::mailbox_element_ptr receive(caf::mailbox_element_ptr mail);

  void start(const std::function<void()>& initialize);
  caf::invoke_message_result consume(caf::scheduled_actor& actor, caf::mailbox_element& mail);
  void note_alarm(Uptime due);
  void end(const caf::error& reason);

  /// The next actor that this one spawns works for that VPA.
  static void expect_child_for(const kube::ObjectKey& vpa);
  void forget_child(const kube::ObjectKey& vpa);

  /// For a message that concerns many VPAs. Copies its span into one VPA's trace, under `cause` if
  /// there is one. Returns the cause for the work on that VPA.
  Cause share(const kube::ObjectKey& vpa, const Cause& cause, std::string_view detail = {});

  /// Stores the cause until its VPA is processed. Of several causes, the latest of the highest rank
  /// is kept.
  void queue(Cause cause, int rank = 0);

  /// Takes the stored cause when the VPA is processed. Sending a message that `ends_a_wait` does
  /// this automatically.
  Cause unqueue(const kube::ObjectKey& vpa);

 private:
  struct TraceState;
  struct StoredCauses;
  class Envelope;
  class HandlerScope;

  StoredCauses& stored_causes();
  Cause cause_of_sending(const Envelope& mail) const;
  Cause cause_of_handling(const Envelope& mail) const;
  Cause place(Span& span, const kube::ObjectKey& vpa, const Cause& cause);

  ActorKind& kind_;
  /// Far below 0 once the actor has ended.
  std::atomic<std::int64_t> mailbox_ = 0;
  /// Null unless the tracer is enabled.
  std::unique_ptr<TraceState> trace_state_;
};

}  // namespace plumb::tracing
