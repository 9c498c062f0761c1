#include "actors/tracing/causes.hpp"

#include "actors/tracing/instrumentation.hpp"

namespace plumb::tracing {
namespace {

const Cause no_cause;
thread_local CauseScope* innermost_scope = nullptr;

}  // namespace

const Cause& current_cause() { return innermost_scope ? innermost_scope->cause() : no_cause; }

CauseScope::CauseScope(Cause cause)
    : cause_(std::move(cause)), outer_(std::exchange(innermost_scope, this)) {}

CauseScope::CauseScope(Source& source)
    : source_(&source), outer_(std::exchange(innermost_scope, this)) {}

CauseScope::~CauseScope() { innermost_scope = outer_; }

Cause& CauseScope::cause() {
  if (source_) cause_ = std::exchange(source_, nullptr)->make_cause();
  return cause_;
}

void CauseScope::note_decision() {
  if (innermost_scope) innermost_scope->cause().follows_decision = true;
}

void decided(std::string_view reason, std::string detail) {
  Instrumentation::keep({Name{reason}, std::move(detail), false});
}

void failed(std::string_view reason, std::string detail) {
  Instrumentation::keep({Name{reason}, std::move(detail), true});
}

}  // namespace plumb::tracing
