#include "sizing/settings/estimator_choice.hpp"

namespace plumb::sizing {

std::optional<Estimator> estimator_named(std::string_view name) {
  for (const auto estimator : all_estimators) {
    if (name == name_of(estimator)) return estimator;
  }
  return std::nullopt;
}

}  // namespace plumb::sizing
