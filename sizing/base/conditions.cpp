#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

kube::Condition condition(ConditionType type, bool is_true, std::string_view reason,
                          std::string_view message, Name state) {
  return {.type = Name{type.name},
          .status = Name{is_true ? "True" : "False"},
          .reason = Name{reason},
          .message = Name{message},
          .state = std::move(state)};
}

const kube::Condition* find_condition(std::span<const kube::Condition> conditions,
                                      ConditionType type) {
  const auto found = std::ranges::find_if(
      conditions, [&](const kube::Condition& one) { return has_type(one, type); });
  return found == conditions.end() ? nullptr : &*found;
}

}  // namespace plumb::sizing
