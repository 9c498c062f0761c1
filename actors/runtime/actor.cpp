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
    return caf::make_error(caf::sec::runtime_error, std::string{exception.what()});
  }
}

std::string describe_exit(const caf::error& reason) {
  const auto& context = reason.context();
  return context.match_elements<std::string>() ? context.get_as<std::string>(0)
                                               : "it ended without a reason";
}

}  // namespace plumb::actors
