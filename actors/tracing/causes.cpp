#include "actors/tracing/causes.hpp"

#include "actors/tracing/instrumentation.hpp"

namespace plumb::tracing {
namespace {

const Cause no_cause;
thread_local Cause* thread_cause = nullptr;

}  // namespace

const Cause& current_cause() { return thread_cause ? *thread_cause : no_cause; }

CauseScope::CauseScope(Cause cause)
    : cause_(std::move(cause)), outer_(std::exchange(thread_cause, &cause_)) {}

CauseScope::~CauseScope() { thread_cause = outer_; }

void CauseScope::note_decision() {
  if (thread_cause) thread_cause->follows_decision = true;
}

void decided(std::string_view reason, std::string detail) {
  Instrumentation::keep({Name{reason}, std::move(detail), false});
}

void failed(std::string_view reason, std::string detail) {
  Instrumentation::keep({Name{reason}, std::move(detail), true});
}

}  // namespace plumb::tracing
