#include "actors/leader/leader_context.hpp"

#include <stdexcept>

namespace plumb::actors {

void inject_fault(const Settings& settings, const kube::Vpa& vpa, std::string_view tree) {
  if (settings.allows_fault_injection && vpa.annotations.find("plumb.vpa/inject-fault") == tree) {
    throw std::runtime_error{fmt::format("the fault injected into {}", vpa.meta.key)};
  }
}

}  // namespace plumb::actors
