#include "actors/leader/leader_context.hpp"

#include <stdexcept>

namespace plumb::actors {

msg::Record decided(kube::Event event) {
  tracing::decided(event.reason, event.message);
  return {std::move(event)};
}

void inject_fault(const sizing::VpaView& view, sizing::Author role) {
  if (view.settings->injected_fault == role) {
    throw std::runtime_error{fmt::format("the fault injected into {}", view.key())};
  }
}

}  // namespace plumb::actors
