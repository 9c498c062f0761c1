#include "sizing/pod/remedy.hpp"

#include <array>

#include "kube/base/text.hpp"

namespace plumb::sizing {

std::string remedy_when(SizedBy sized_by, std::string_view remedy) {
  static constexpr auto for_pin = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"lower maxAllowed", "pin a smaller size"},
      {"raise minAllowed or maxAllowed", "pin a larger size"},
      {"raise maxAllowed", "pin a larger size"},
      {"set minAllowed and maxAllowed", "pin a size"},
  });
  std::string worded{remedy};
  if (sized_by == SizedBy::pin) {
    for (const auto& [usual, instead] : for_pin) worded = kube::replace_all(worded, usual, instead);
  }
  return worded;
}

}  // namespace plumb::sizing
