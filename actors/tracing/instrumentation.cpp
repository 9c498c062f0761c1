#include "actors/tracing/instrumentation.hpp"

#include "actors/tracing/message_facts.hpp"
#include "kube/base/url.hpp"

namespace plumb::tracing {
namespace {

/// Retries and watches go on for ever, and a trace must not.
constexpr std::uint8_t most_hops = 100;

/// A VPA that is deleted while it is queued never has its cause taken, so the map needs a limit.
constexpr std::size_t most_queued_causes = 100'000;

constexpr std::int64_t closed_mailbox = std::numeric_limits<std::int64_t>::min() / 2;

const Cause no_cause;
thread_local const Cause* thread_cause = &no_cause;

}  // namespace

const Cause& current_cause() { return *thread_cause; }

CauseScope::CauseScope(Cause cause)
    : cause_(std::move(cause)), outer_(std::exchange(thread_cause, &cause_)) {}

CauseScope::~CauseScope() { thread_cause = outer_; }

/// Causes that outlast the handling of a message.
struct Instrumentation::StoredCauses {
  struct Queued {
    Cause cause;
    int rank = 0;
  };

  Uptime alarm_due;
  Cause alarm;
  std::unordered_map<kube::ObjectKey, Queued> queued;
};

struct Instrumentation::TraceState {
  ActorId id;
  /// Empty unless the actor works for one VPA.
  kube::ObjectKey vpa;
  /// Only while tracing is on.
  std::unique_ptr<StoredCauses> stored_causes;
};

/// Wraps a message that is timed or traced. Other messages go into the mailbox unwrapped.
class Instrumentation::Envelope final : public caf::mailbox_element {
 public:
  Envelope(caf::mailbox_element_ptr mail, Uptime now)
      : mailbox_element(std::move(mail->sender), mail->mid, std::move(mail->stages)),
        sent(now),
        inner_(std::move(mail)) {}

  caf::type_erased_tuple& content() override { return inner_->content(); }
  const caf::type_erased_tuple& content() const override { return inner_->content(); }
  caf::message move_content_to_message() override { return inner_->move_content_to_message(); }
  caf::message copy_content_to_message() const override {
    return inner_->copy_content_to_message();
  }

  Uptime sent;
  bool is_sampled = false;
  /// Set if tracing was on.
  std::optional<Cause> cause;

 private:
  caf::mailbox_element_ptr inner_;
};

/// Spans one run of an actor on a thread: the handling of one message, or its start.
class Instrumentation::HandlerScope {
 public:
  static thread_local HandlerScope* current;

  HandlerScope(Instrumentation& actor, const Envelope* mail)
      : instrumentation(actor), outer_(std::exchange(current, this)) {
    if (!mail) return;
    // Read first, so that a span cannot seem to end after the actor's next has begun.
    const auto now = mail->cause ? clock().now() : Time{};
    began = clock().uptime();
    is_sampled_ = mail->is_sampled;
    if (is_sampled_) instrumentation.kind_.waits.Observe(to_seconds(began - mail->sent));
    if (mail->cause) trace(*mail, now);
  }

  HandlerScope(const HandlerScope&) = delete;
  HandlerScope& operator=(const HandlerScope&) = delete;

  ~HandlerScope() {
    current = outer_;
    const bool is_recorded = span && span->id;
    if (!is_sampled_ && !is_recorded) return;
    const auto took = clock().uptime() - began;
    if (is_sampled_) instrumentation.kind_.handlings.Observe(to_seconds(took));
    if (!is_recorded) return;
    span->handling = took;
    instrumentation.kind_.tracer.spans.add(std::move(*span));
  }

  Instrumentation& instrumentation;
  Uptime began;
  /// Has no id if the message is not traced itself, though a VPA's share of it may be.
  std::optional<Span> span;
  kube::ObjectKey next_child_vpa;

 private:
  const kube::Clock& clock() const { return instrumentation.kind_.tracer.clock; }

  void trace(const Envelope& mail, Time now) {
    const auto cause = instrumentation.cause_of_handling(mail);
    const auto& vpa = instrumentation.trace_state_->vpa.name.empty()
                          ? cause.vpa
                          : instrumentation.trace_state_->vpa;
    const bool is_wanted = instrumentation.kind_.tracer.selection.covers(vpa, began);
    if (is_wanted || vpa.name.empty()) {
      span = {.sender = sender_of(mail),
              .receiver = instrumentation.kind_.name,
              .receiver_id = instrumentation.trace_state_->id,
              .type = type_of(mail),
              .sent = now - (began - mail.sent),
              .wait = began - mail.sent};
    }
    if (!is_wanted) {
      cause_scope_.emplace(Cause{.vpa = vpa});
      return;
    }
    span->detail = detail_of(mail);
    auto effect = instrumentation.place(*span, vpa, cause);
    effect.follows_alarm = effect.follows_alarm || content_as<msg::Wake>(mail);
    if (!vpa.name.empty()) remember(mail, cause, effect);
    cause_scope_.emplace(std::move(effect));
  }

  void remember(const Envelope& mail, const Cause& cause, const Cause& effect) {
    auto& pending_writes = instrumentation.kind_.tracer.pending_writes;
    if (joins_a_queue(mail)) {
      instrumentation.queue(effect);
    } else if (const auto* const call = content_as<msg::Call>(mail)) {
      if (call->request.method != kube::Method::get)
        pending_writes.expect(kube::without_query(call->request.path), effect, began);
    } else if (const auto* const done = content_as<msg::Completed>(mail)) {
      if (!done->response.ok()) pending_writes.withdraw(cause.origin);
    }
  }

  HandlerScope* outer_;
  bool is_sampled_ = false;
  std::optional<CauseScope> cause_scope_;
};

thread_local Instrumentation::HandlerScope* Instrumentation::HandlerScope::current = nullptr;

Instrumentation::Instrumentation(Tracer& tracer, const char* kind, caf::actor_id actor)
    : kind_(tracer.kind(kind)) {
  if (!tracer.is_enabled()) return;
  ActorRegistry::Identity identity{.kind = kind_.name};
  if (auto* const parent = HandlerScope::current; parent && parent->instrumentation.trace_state_) {
    identity.parent = parent->instrumentation.trace_state_->id;
    identity.vpa = std::exchange(parent->next_child_vpa, {});
  }
  trace_state_ = std::make_unique<TraceState>(TraceState{ActorId{actor}, identity.vpa});
  tracer.registry.enter(trace_state_->id, std::move(identity), mailbox_);
}

Instrumentation::~Instrumentation() {
  // An actor whose constructor has thrown was never ended.
  if (mailbox_ >= 0) end({});
}

void Instrumentation::label(std::string_view text) {
  if (trace_state_) kind_.tracer.registry.label(trace_state_->id, Name{text});
}

caf::mailbox_element_ptr Instrumentation::receive(caf::mailbox_element_ptr mail) {
  if (mailbox_++ < 0) return mail;
  const bool is_sampled = kind_.arrived++ % ActorKind::sampling == 0;
  const bool is_traced = is_on();
  if (!is_sampled && !is_traced) return mail;
  auto envelope = std::make_unique<Envelope>(std::move(mail), kind_.tracer.clock.uptime());
  envelope->is_sampled = is_sampled;
  if (is_traced) envelope->cause = cause_of_sending(*envelope);
  return caf::mailbox_element_ptr{envelope.release()};
}

void Instrumentation::start(const std::function<void()>& initialize) {
  const HandlerScope scope{*this, nullptr};
  initialize();
}

caf::invoke_message_result Instrumentation::consume(caf::scheduled_actor& actor,
                                                    caf::mailbox_element& mail) {
  if (mailbox_-- > 0) ++kind_.departed;
  if (trace_state_ && !is_on()) trace_state_->stored_causes.reset();
  const HandlerScope scope{
      *this, typeid(mail) == typeid(Envelope) ? static_cast<Envelope*>(&mail) : nullptr};
  return actor.scheduled_actor::consume(mail);
}

void Instrumentation::note_alarm(Uptime due) {
  if (!is_on()) return;
  stored_causes().alarm_due = due;
  stored_causes().alarm = current_cause();
}

void Instrumentation::end(const caf::error& reason) {
  if (trace_state_) {
    kind_.tracer.registry.leave(trace_state_->id,
                                reason && reason != caf::exit_reason::user_shutdown);
    trace_state_->stored_causes.reset();
  }
  if (const auto unread = mailbox_.exchange(closed_mailbox); unread > 0)
    kind_.departed += static_cast<std::uint64_t>(unread);
}

void Instrumentation::expect_child_for(const kube::ObjectKey& vpa) {
  HandlerScope::current->next_child_vpa = vpa;
}

void Instrumentation::forget_child(const kube::ObjectKey& vpa) {
  if (trace_state_) kind_.tracer.registry.forget(trace_state_->id, vpa);
}

Cause Instrumentation::share(const kube::ObjectKey& vpa, const Cause& cause,
                             std::string_view detail) {
  const auto& scope = *HandlerScope::current;
  if (!scope.span) return {};
  const auto now = kind_.tracer.clock.uptime();
  if (!kind_.tracer.selection.covers(vpa, now)) return {.vpa = vpa};
  auto span = *scope.span;
  span.detail = Name{detail};
  span.handling = now - scope.began;
  auto effect = place(span, vpa, cause);
  if (!span.link) span.link = scope.span->id;
  kind_.tracer.spans.add(std::move(span));
  return effect;
}

void Instrumentation::queue(Cause cause, int rank) {
  if (!cause.origin) return;
  auto& queued = stored_causes().queued;
  if (queued.size() == most_queued_causes) queued.clear();
  auto& kept = queued[cause.vpa];
  if (std::pair{cause.follows_oom, rank} >= std::pair{kept.cause.follows_oom, kept.rank})
    kept = {std::move(cause), rank};
}

Cause Instrumentation::unqueue(const kube::ObjectKey& vpa) {
  if (!is_on()) return {};
  if (auto kept = stored_causes().queued.extract(vpa)) return std::move(kept.mapped().cause);
  return current_cause().vpa == vpa ? current_cause() : Cause{.vpa = vpa};
}

Instrumentation::StoredCauses& Instrumentation::stored_causes() {
  if (!trace_state_->stored_causes) trace_state_->stored_causes = std::make_unique<StoredCauses>();
  return *trace_state_->stored_causes;
}

Cause Instrumentation::cause_of_sending(const Envelope& mail) const {
  const auto* const sender =
      HandlerScope::current ? HandlerScope::current->instrumentation.trace_state_.get() : nullptr;
  if (sender && sender->stored_causes && ends_a_wait(mail)) {
    if (auto kept = sender->stored_causes->queued.extract(trace_state_->vpa))
      return std::move(kept.mapped().cause);
  }
  return current_cause();
}

Cause Instrumentation::cause_of_handling(const Envelope& mail) const {
  const auto* const wake = content_as<msg::Wake>(mail);
  if (!wake) return *mail.cause;
  if (!trace_state_->stored_causes || trace_state_->stored_causes->alarm_due != wake->due)
    return {};
  const auto& alarm = trace_state_->stored_causes->alarm;
  // A shared actor's alarm serves all waiting VPAs, and an alarm set by another alarm is periodic.
  // Both start a new trace.
  const bool begins_anew =
      trace_state_->vpa.name.empty() && (!alarm.vpa.name.empty() || alarm.follows_alarm);
  return begins_anew ? Cause{.origin = alarm.origin, .hops = most_hops} : alarm;
}

Cause Instrumentation::place(Span& span, const kube::ObjectKey& vpa, const Cause& cause) {
  const auto id = kind_.tracer.next_id();
  const bool continues = cause.origin && cause.vpa == vpa && cause.hops < most_hops;
  span.vpa = vpa;
  span.id = {continues ? cause.origin.trace : id, id};
  span.parent = continues ? cause.origin.span : SpanId::none;
  span.link = continues ? SpanRef{} : cause.origin;
  if (!continues) return {span.id, vpa};
  auto effect = cause;
  effect.origin = span.id;
  ++effect.hops;
  return effect;
}

}  // namespace plumb::tracing
