#include "actors/runtime/actor.hpp"

namespace plumb::actors {

void stop(const caf::actor& actor) {
  caf::anon_send<caf::message_priority::high>(
      actor, caf::exit_msg{actor.address(), caf::exit_reason::user_shutdown});
}

caf::error report_exception(const char* actor, const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& exception) {
    log::error("actor_failed", {{"actor", actor}, {"error", exception.what()}});
  }
  return caf::sec::runtime_error;
}

}  // namespace plumb::actors
