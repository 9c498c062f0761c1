#pragma once

#include "messages/spans/cause.hpp"

// For code that runs as part of an actor.
namespace plumb::tracing {

/// Why this thread is doing what it does. Every message that it sends carries that along.
const Cause& current_cause();

/// Makes a cause the current one for as long as it lives.
class [[nodiscard]] CauseScope {
 public:
  /// Makes a cause when it is first needed.
  class Source {
   public:
    virtual Cause make_cause() = 0;

   protected:
    ~Source() = default;
  };

  explicit CauseScope(Cause cause);
  explicit CauseScope(Source& source);
  CauseScope(const CauseScope&) = delete;
  CauseScope& operator=(const CauseScope&) = delete;
  ~CauseScope();

  /// What this thread sends from now on follows from a decision.
  static void note_decision();

 private:
  friend const Cause& current_cause();

  Cause& cause();

  Cause cause_;
  Source* source_ = nullptr;
  CauseScope* outer_;
};

/// Both keep a decision for `plumb trace --since`, and add it to the span of the current message.
/// It concerns the VPA of the current cause. Outside an actor they do nothing.
void decided(std::string_view reason, std::string detail);
void failed(std::string_view reason, std::string detail);

}  // namespace plumb::tracing
