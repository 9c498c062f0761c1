#include "sizing/update/hold.hpp"

namespace plumb::sizing {

Hold unusable(const kube::Vpa& vpa, const Name& problem) {
  return holds::ConfigUnsupported{problem, vpa.defect.empty() ? vpa.spec.target : std::nullopt};
}

std::string_view reason_of(const Hold& hold) {
  return std::visit([]<class Cause>(const Cause&) { return Cause::reason; }, hold);
}

bool passes_by_itself(const Hold& hold) {
  return hold.index() >= Hold{holds::OwnerNotReplacing{}}.index();
}

bool only_delays_decrease(const Hold& hold) {
  return std::holds_alternative<holds::Learning>(hold) ||
         std::holds_alternative<holds::OutsideDecreaseWindow>(hold) ||
         std::holds_alternative<holds::AwaitingTrial>(hold) ||
         std::holds_alternative<holds::NoUsageReading>(hold) ||
         std::holds_alternative<holds::DecreasesPaused>(hold);
}

}  // namespace plumb::sizing
