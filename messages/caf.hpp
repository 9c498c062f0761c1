#pragma once

// The one place that includes CAF. With `actors/runtime/actor.hpp` and `actors/tracing/` it holds
// all that a newer CAF spells differently.

#include <type_traits>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>
#include <caf/typed_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <caf/typed_response_promise.hpp>

#include "kube/base/time.hpp"

namespace plumb::msg {

/// Found by argument-dependent look-up for every type of this namespace, and never defined.
void is_message(const auto&);

template <class Message>
using Takes = caf::reacts_to<Message>;

template <class Question, class Answer>
using Answers = typename caf::replies_to<Question>::template with<Answer>;

template <class... Protocol>
using Interface = caf::typed_actor<Protocol...>;

/// An actor's alarm has rung.
struct Wake {
  Uptime due;
};

/// The answer that only says "finished".
struct Done {};

}  // namespace plumb::msg

/// Messages never leave the process, so none needs to be serialisable.
template <class T>
  requires requires(const T& message) { is_message(message); }
struct caf::allowed_unsafe_message_type<T> : std::true_type {};
