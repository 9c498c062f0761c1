#include "sizing/base/conditions.hpp"

#include <algorithm>

namespace plumb::sizing {

kube::Condition condition(std::string_view type, bool holds, std::string_view reason,
                          std::string_view message) {
  return {Name{type}, Name{holds ? "True" : "False"}, Name{reason}, Name{message}};
}

const kube::Condition* find_condition(const kube::VpaStatus& status, std::string_view type) {
  const auto found = std::ranges::find_if(
      status.conditions, [&](const kube::Condition& one) { return one.type == type; });
  return found == status.conditions.end() ? nullptr : &*found;
}

}  // namespace plumb::sizing
