#pragma once

#include "actors/tracing/tracer.hpp"
#include "messages/caf.hpp"

namespace plumb::tracing {

/// Why this thread is doing what it does. Every message that it sends carries that along.
const Cause& current_cause();

/// Makes a cause the current one for as long as it lives.
class [[nodiscard]] Because {
 public:
  explicit Because(Cause cause);
  Because(const Because&) = delete;
  Because& operator=(const Because&) = delete;
  ~Because();

 private:
  Cause cause_;
  const Cause* outer_;
};

/// The part of each actor that counts, times and traces its mail. But for `receive`, it is for that
/// actor's own use.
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

  /// The message at hand concerns many VPAs. This repeats it in one VPA's trace, as an effect of
  /// `cause` if there is one, and gives the cause of what is done for that VPA.
  Cause share(const kube::ObjectKey& vpa, const Cause& cause, std::string_view detail = {});

  /// Keeps the cause until its VPA's turn comes. Of several, the last of the highest rank stays.
  void queue(Cause cause, int rank = 0);

  /// The VPA's turn has come. A message that `ends_a_wait` does this by itself.
  Cause unqueue(const kube::ObjectKey& vpa);

 private:
  struct TraceState;
  struct Notes;
  class Envelope;
  class Turn;

  Notes& notes();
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
