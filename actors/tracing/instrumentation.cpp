#include "actors/tracing/instrumentation.hpp"

#include "actors/tracing/message_facts.hpp"

namespace plumb::tracing {
namespace {

/// Retries and watches go on for ever, and a trace must not. For a VPA, the next trace keeps the
/// trigger.
constexpr std::uint8_t most_hops = 100;

constexpr std::int64_t closed_mailbox = std::numeric_limits<std::int64_t>::min() / 2;

bool goes_on_for(const Cause& cause, const kube::ObjectKey& vpa) {
  return cause.trigger && cause.vpa == vpa && (cause.hops < most_hops || !vpa.name.empty());
}

}  // namespace

struct Instrumentation::Alarm {
  Uptime due;
  Duration length;
  Cause cause;
};

struct Instrumentation::Queue {
  struct Entry {
    Cause cause;
    int rank = 0;
    Uptime since;

    auto precedence() const { return std::tuple{cause.follows_oom, cause.follows_decision, rank}; }
  };

  std::unordered_map<kube::ObjectKey, Entry> entries;
};

/// A message in a mailbox, with its cause.
class Instrumentation::Envelope final : public caf::mailbox_element {
 public:
  Envelope(caf::mailbox_element_ptr mail, Uptime now, bool sampled)
      : mailbox_element(std::move(mail->sender), mail->mid, std::move(mail->stages)),
        sent(now),
        is_sampled(sampled),
        inner_(std::move(mail)) {}

  caf::type_erased_tuple& content() override { return inner_->content(); }
  const caf::type_erased_tuple& content() const override { return inner_->content(); }
  caf::message move_content_to_message() override { return inner_->move_content_to_message(); }
  caf::message copy_content_to_message() const override {
    return inner_->copy_content_to_message();
  }

  Uptime sent;
  bool is_sampled;
  Cause cause = current_cause();

 private:
  caf::mailbox_element_ptr inner_;
};

/// Spans one run of an actor on a thread: the handling of one message, its start or its end.
class Instrumentation::HandlerScope final : CauseScope::Source {
 public:
  static thread_local HandlerScope* current;

  /// `trigger` is for work without a message.
  HandlerScope(Instrumentation& instrumentation, const caf::mailbox_element* message,
               std::string_view trigger = {})
      : actor(instrumentation),
        mail(message && typeid(*message) == typeid(Envelope) ? static_cast<const Envelope*>(message)
                                                             : nullptr),
        began(actor.kind_.tracer.clock.uptime()),
        message_(message),
        trigger_(trigger),
        outer_(std::exchange(current, this)),
        cause_scope_(*this) {
    actor.load_.handling_since.store(began, std::memory_order_relaxed);
    // Most messages of a round lead to nothing, and so never need a cause. A span needs it now,
    // and an alarm's must be taken before the next alarm is set.
    if (actor.kind_.tracer.selection.is_on() || (actor.alarm_ && is_alarm())) current_cause();
  }

  HandlerScope(const HandlerScope&) = delete;
  HandlerScope& operator=(const HandlerScope&) = delete;

  ~HandlerScope() {
    current = outer_;
    auto& kind = actor.kind_;
    auto& load = actor.load_;
    const auto took = kind.tracer.clock.uptime() - began;
    constexpr auto relaxed = std::memory_order_relaxed;
    load.handling_since.store(Uptime::max(), relaxed);
    load.busy.store(load.busy.load(relaxed) + took, relaxed);
    load.handled.store(load.handled.load(relaxed) + (message_ ? 1 : 0), relaxed);
    kind.busy.fetch_add(took.count(), relaxed);
    if (mail && mail->is_sampled) {
      kind.waits.Observe(to_seconds(began - mail->sent));
      kind.handlings.Observe(to_seconds(took));
    }
    if (!span) return;
    span->handling = took;
    kind.tracer.spans.add(std::move(*span));
  }

  /// Runs the handler, and keeps what it throws as a failure.
  static auto run(const auto& handler) {
    try {
      return handler();
    } catch (const std::exception& exception) {
      failed("ActorFailed", fmt::format("{}: {}", current->actor.kind(), exception.what()));
      throw;
    }
  }

  /// Without its place in a trace.
  Span span_of_mail() const {
    return {.sender = sender_of(*mail),
            .receiver = actor.kind_.name,
            .receiver_id = actor.id_,
            .type = type_of(*mail).name,
            .wait = began - mail->sent};
  }

  Instrumentation& actor;
  /// Null if the message has no envelope.
  const Envelope* mail;
  Uptime began;
  /// Unset unless the message is traced.
  std::optional<Span> span;
  kube::ObjectKey next_child_vpa;

 private:
  bool is_alarm() const { return message_ && content_as<msg::Wake>(*message_); }

  Cause make_cause() override {
    if (!message_) return actor.follow({}, actor.vpa_, Name{trigger_}, began);
    const auto own_cause = is_alarm() ? actor.cause_of_alarm(*message_) : Cause{};
    const auto& cause = is_alarm() || !mail ? own_cause : mail->cause;
    const auto& vpa = actor.vpa_.name.empty() ? cause.vpa : actor.vpa_;
    const auto& trigger = goes_on_for(cause, vpa) ? cause.trigger.text : type_of(*message_).trigger;
    auto effect = actor.follow(cause, vpa, trigger, mail ? mail->sent : began);
    effect.follows_alarm = effect.follows_alarm || is_alarm();
    if (mail && actor.is_traced(vpa)) {
      span = span_of_mail();
      span->detail = detail_of(*mail);
      actor.place(*span, cause, effect, mail->sent);
    }
    return effect;
  }

  const caf::mailbox_element* message_;
  std::string_view trigger_;
  HandlerScope* outer_;
  CauseScope cause_scope_;
};

thread_local Instrumentation::HandlerScope* Instrumentation::HandlerScope::current = nullptr;

Instrumentation::Instrumentation(Tracer& tracer, const char* kind, caf::actor_id actor)
    : kind_(tracer.kind(kind)), id_(ActorId{actor}) {
  auto* const parent = HandlerScope::current;
  if (parent) vpa_ = std::exchange(parent->next_child_vpa, {});
  tracer.registry.enter(id_, {parent ? parent->actor.id_ : ActorId::none, vpa_, kind_.name}, load_,
                        tracer.clock.uptime());
}

Instrumentation::~Instrumentation() {
  // An actor whose constructor has thrown was never ended.
  if (load_.mailbox >= 0) end({});
}

void Instrumentation::label(std::string_view text) { kind_.tracer.registry.label(id_, Name{text}); }

void Instrumentation::set_queue_depth(std::size_t depth) {
  const auto fresh = static_cast<std::int64_t>(depth);
  kind_.queued += fresh - load_.queued.exchange(fresh);
}

caf::mailbox_element_ptr Instrumentation::receive(caf::mailbox_element_ptr mail) {
  if (load_.mailbox++ < 0) return mail;
  const bool is_sampled = kind_.arrived++ % ActorKind::sampling == 0;
  // A message from outside a VPA's trace starts a new one, and so needs no cause.
  const bool starts_trace = !vpa_.name.empty() && current_cause().vpa != vpa_;
  if (starts_trace && !is_sampled && !kind_.tracer.selection.is_on()) return mail;
  auto envelope =
      std::make_unique<Envelope>(std::move(mail), kind_.tracer.clock.uptime(), is_sampled);
  return caf::mailbox_element_ptr{envelope.release()};
}

void Instrumentation::run(std::string_view trigger, const std::function<void()>& work) {
  HandlerScope scope{*this, nullptr, trigger};
  HandlerScope::run(work);
}

caf::invoke_message_result Instrumentation::consume(caf::scheduled_actor& actor,
                                                    caf::mailbox_element& mail) {
  if (load_.mailbox-- > 0) ++kind_.departed;
  HandlerScope scope{*this, &mail};
  return HandlerScope::run([&] { return actor.scheduled_actor::consume(mail); });
}

void Instrumentation::note_alarm(Uptime due) {
  const auto now = kind_.tracer.clock.uptime();
  // A wait until a time of day is computed from two clocks, so each message gets a slightly
  // different end for it. It is still the same wait, with the same cause.
  if (alarm_ && due > now && std::chrono::abs(alarm_->due - due) < 10ms) {
    alarm_->due = due;
    return;
  }
  alarm_ = std::make_unique<Alarm>(Alarm{due, std::max(due, now) - now, current_cause()});
}

void Instrumentation::end(const caf::error& reason) {
  kind_.tracer.registry.leave(id_, reason && reason != caf::exit_reason::user_shutdown);
  alarm_.reset();
  queue_.reset();
  set_queue_depth(0);
  if (const auto unread = load_.mailbox.exchange(closed_mailbox); unread > 0)
    kind_.departed += static_cast<std::uint64_t>(unread);
}

void Instrumentation::expect_child_for(const kube::ObjectKey& vpa) {
  HandlerScope::current->next_child_vpa = vpa;
}

void Instrumentation::forget_child(const kube::ObjectKey& vpa) {
  kind_.tracer.registry.forget(id_, vpa);
}

void Instrumentation::keep(Decision decision) {
  auto* const scope = HandlerScope::current;
  if (!scope) return;
  auto& tracer = scope->actor.kind_.tracer;
  const auto& cause = current_cause();
  if (auto& span = scope->span; span && span->vpa == cause.vpa) {
    span->has_failed = span->has_failed || decision.is_failure;
    span->decisions.push_back(decision);
  }
  tracer.decisions.add(
      {.at = tracer.clock.now(),
       .vpa = cause.vpa,
       .actor = scope->actor.kind_.name,
       .decision = std::move(decision),
       .trigger = cause.trigger.text,
       .delay = cause.trigger ? tracer.clock.uptime() - cause.trigger.uptime : Duration{},
       .waited_for = Name{cause.waited_for},
       .waited = cause.waited});
  CauseScope::note_decision();
}

Cause Instrumentation::share(const kube::ObjectKey& vpa, const Cause& cause,
                             std::string_view detail) {
  const auto& scope = *HandlerScope::current;
  const Name text{detail};
  auto effect = follow(cause, vpa, text, scope.mail->sent);
  if (!is_traced(vpa)) return effect;
  auto span = scope.span_of_mail();
  span.detail = text;
  span.handling = kind_.tracer.clock.uptime() - scope.began;
  place(span, cause, effect, scope.mail->sent);
  if (!span.link && scope.span) span.link = scope.span->id;
  kind_.tracer.spans.add(std::move(span));
  return effect;
}

void Instrumentation::queue(const kube::ObjectKey& vpa, Cause cause, int rank) {
  if (!queue_) queue_ = std::make_unique<Queue>();
  Queue::Entry fresh{std::move(cause), rank, kind_.tracer.clock.uptime()};
  const auto [kept, is_new] = queue_->entries.try_emplace(vpa);
  if (is_new || fresh.precedence() > kept->second.precedence()) kept->second = std::move(fresh);
}

Cause Instrumentation::unqueue(const kube::ObjectKey& vpa, std::string_view waited_for) {
  if (!queue_ || !queue_->entries.contains(vpa))
    return current_cause().vpa == vpa ? current_cause() : Cause{.vpa = vpa};
  auto kept = std::move(queue_->entries.extract(vpa).mapped());
  if (waited_for.empty()) return std::move(kept.cause);
  return after_wait(std::move(kept.cause), kept.since, waited_for);
}

Cause Instrumentation::after_wait(Cause cause, Uptime since, std::string_view waited_for) {
  if (since >= HandlerScope::current->began || !cause.trigger) return cause;
  const auto waited = kind_.tracer.clock.uptime() - since;
  auto effect = follow(cause, cause.vpa, cause.trigger.text, since);
  effect.note_wait(waited, waited_for);
  if (!is_traced(cause.vpa)) return effect;
  auto span = own_span(span_type::wait);
  span.detail = Name{waited_for};
  span.wait = waited;
  place(span, cause, effect, since);
  kind_.tracer.spans.add(std::move(span));
  return effect;
}

Instrumentation::Request Instrumentation::begin_request(const Cause& cause) {
  if (!cause.trigger) return {cause};
  const auto now = kind_.tracer.clock.uptime();
  Request request{follow(cause, cause.vpa, cause.trigger.text, now)};
  if (!is_traced(cause.vpa)) return request;
  request.span = std::make_unique<Span>(own_span(span_type::request));
  place(*request.span, cause, request.effect, now);
  return request;
}

void Instrumentation::end_request(Request request, const std::function<std::string()>& detail,
                                  bool has_failed) {
  auto& span = request.span;
  if (!span) return;
  span->handling = request.effect.trigger.time_of(HandlerScope::current->mail->sent) - span->sent;
  span->detail = Name{detail()};
  span->has_failed = has_failed;
  kind_.tracer.spans.add(std::move(*span));
}

Cause Instrumentation::cause_of_alarm(const caf::mailbox_element& mail) {
  if (!alarm_ || alarm_->due != content_as<msg::Wake>(mail)->due) return {};
  const auto alarm = std::move(alarm_);
  auto& cause = alarm->cause;
  cause.note_wait(alarm->length, "a back-off or another planned delay");
  // A shared actor's alarm serves all waiting VPAs, and an alarm set by another alarm is periodic.
  // Both start a new trace.
  const bool begins_anew = vpa_.name.empty() && (!cause.vpa.name.empty() || cause.follows_alarm);
  return begins_anew ? Cause{.origin = cause.origin} : cause;
}

Cause Instrumentation::follow(const Cause& cause, const kube::ObjectKey& vpa, const Name& trigger,
                              Uptime sent) const {
  if (!goes_on_for(cause, vpa)) {
    const auto& clock = kind_.tracer.clock;
    return {.vpa = vpa, .trigger = {trigger, clock.now() - (clock.uptime() - sent), sent}};
  }
  auto effect = cause;
  effect.origin = {};
  effect.hops = cause.hops == most_hops ? 0 : cause.hops + 1;
  return effect;
}

bool Instrumentation::is_traced(const kube::ObjectKey& vpa) const {
  auto& tracer = kind_.tracer;
  return tracer.selection.is_on() && tracer.selection.covers(vpa, tracer.clock.uptime());
}

void Instrumentation::place(Span& span, const Cause& cause, Cause& effect, Uptime sent) const {
  const auto id = kind_.tracer.next_id();
  const bool continues = cause.origin && effect.hops > 0;
  span.id = effect.origin = {continues ? cause.origin.trace : id, id};
  span.parent = continues ? cause.origin.span : SpanId::none;
  span.link = continues ? SpanRef{} : cause.origin;
  span.vpa = effect.vpa;
  span.triggered = effect.trigger.at;
  span.sent = effect.trigger.time_of(sent);
}

Span Instrumentation::own_span(std::string_view type) const {
  return {.sender = kind_.name, .receiver = kind_.name, .receiver_id = id_, .type = Name{type}};
}

}  // namespace plumb::tracing
