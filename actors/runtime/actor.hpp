#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/runtime/runtime.hpp"
#include "actors/telemetry/log.hpp"
#include "actors/tracing/instrumentation.hpp"
#include "messages/cluster.hpp"

namespace plumb::actors {

/// An actor's access to the API server. Every request of a leader carries its term's fence.
struct Api {
  msg::Gateway gateway;
  kube::FencePtr fence;
};

/// What an actor is given when it is spawned.
struct Context {
  caf::actor_system& system;
  Runtime& runtime;
  Api api;
};

/// Ends the actor ahead of whatever is in its mailbox.
void stop(const caf::actor& actor);

template <class... Protocol>
void stop(const caf::typed_actor<Protocol...>& actor) {
  if (actor) stop(caf::actor_cast<caf::actor>(actor));
}

/// Logs what was thrown, and gives the reason with which the actor ends.
caf::error report_exception(const char* actor, const std::exception_ptr& thrown);

/// What an actor threw, from the reason with which it ended.
std::string describe_exit(const caf::error& reason);

/// The base of every actor: the time, one alarm, calls to the API server, children, and tracing.
template <class Handle>
class Actor : public Handle::base {
 public:
  using Behavior = typename Handle::behavior_type;
  using OnResponse = std::function<void(kube::Response)>;

  /// `name` is static text, and says what kind of actor this is.
  Actor(caf::actor_config& config, const char* name, Context context)
      : Handle::base(config),
        instrumentation_(context.runtime.tracer, name, this->id()),
        context_(std::move(context)) {
    this->set_exception_handler([](caf::scheduled_actor* self, std::exception_ptr& thrown) {
      return report_exception(self->name(), thrown);
    });
  }

  const char* name() const final { return instrumentation_.kind(); }

  void initialize() final {
    instrumentation_.run("the start of an actor", [this] { Handle::base::initialize(); });
  }

  using Handle::base::enqueue;
  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* unit) final {
    Handle::base::enqueue(instrumentation_.receive(std::move(mail)), unit);
  }

  caf::invoke_message_result consume(caf::mailbox_element& mail) final {
    return instrumentation_.consume(*this, mail);
  }

  void on_exit() final {
    instrumentation_.run("the end of an actor", [this] { release(); });
    instrumentation_.end(this->fail_state());
    for (const auto& child : std::exchange(children_, {})) stop(child);
    context_.api = {};
  }

 protected:
  /// A pending alarm keeps even a dead actor's object alive, and handles can form cycles, so an
  /// actor lets go of its handles and large state here.
  virtual void release() {}

  const Context& context() const { return context_; }
  Runtime& runtime() const { return context_.runtime; }
  Metrics& metrics() const { return context_.runtime.metrics; }
  Time now() const { return context_.runtime.clock.now(); }
  Uptime uptime() const { return context_.runtime.clock.uptime(); }
  tracing::Instrumentation& instrumentation() { return instrumentation_; }
  Handle handle() { return Handle{this}; }

  /// Sends `msg::Wake` no later than `due`. It may come early, so the handler must check the time.
  void wake_at(Uptime due) {
    if (due >= alarm_) return;
    alarm_ = due;
    instrumentation_.note_alarm(due);
    const auto wait = due - uptime();
    if (wait <= 0s) {
      this->send(handle(), msg::Wake{due});
    } else {
      this->delayed_send(handle(), std::chrono::ceil<std::chrono::milliseconds>(wait),
                         msg::Wake{due});
    }
  }

  /// Whether that time has come. If not, the alarm is set for it.
  bool is_due(Uptime due) {
    if (uptime() >= due) return true;
    wake_at(due);
    return false;
  }

  /// The handler for `msg::Wake`. CAF cannot cancel a timer, so superseded timers are ignored here.
  template <class OnWake>
  auto on_wake(OnWake handler) {
    return [this, handler](const msg::Wake& wake) {
      if (wake.due != alarm_) return;
      alarm_ = Uptime::max();
      handler();
    };
  }

  /// `then` runs later as part of this actor, unless the actor has ended.
  void call(kube::Request request, OnResponse then) {
    if (!request.fence) request.fence = context_.api.fence;
    ask<msg::Reply>(context_.api.gateway, msg::Call{std::move(request)},
                    [then = std::move(then)](std::optional<msg::Reply> reply) {
                      then(reply ? std::move(reply->response)
                                 : kube::Response{.failure = kube::Failure::unsent,
                                                  .body = "the gateway has stopped"});
                    });
  }

  /// `then` gets nothing if the receiver has ended, or has not answered within `max_wait`.
  template <class Answer, class Receiver, class Question>
  void ask(const Receiver& receiver, Question question,
           std::function<void(std::optional<Answer>)> then, std::optional<Duration> max_wait = {}) {
    const auto shared = std::make_shared<decltype(then)>(std::move(then));
    const caf::duration timeout =
        max_wait ? caf::duration{std::chrono::ceil<std::chrono::milliseconds>(*max_wait)}
                 : caf::duration{caf::infinite};
    this->request(receiver, timeout, std::move(question))
        .then([shared](Answer& answer) { (*shared)(std::move(answer)); },
              [shared](const caf::error&) { (*shared)(std::nullopt); });
  }

  /// The child is stopped when this actor ends, and its failure is this actor's failure.
  template <class Child>
  Child adopt(Child child) {
    children_.push_back(caf::actor_cast<caf::actor>(child));
    child->attach_functor([parent = this->address()](const caf::error& reason) {
      if (reason == caf::exit_reason::user_shutdown) return;
      if (const auto alive = caf::actor_cast<caf::actor>(parent)) {
        caf::anon_send<caf::message_priority::high>(alive, caf::exit_msg{parent, reason});
      }
    });
    return child;
  }

 private:
  tracing::Instrumentation instrumentation_;
  Context context_;
  Uptime alarm_ = Uptime::max();
  std::vector<caf::actor> children_;
};

}  // namespace plumb::actors
