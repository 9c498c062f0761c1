#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// The estimators that a flag or an annotation can name. Their code is in sizing/estimators/.
// sizing/recommender/estimator_factories.cpp does not compile unless it has a row for each name.
namespace plumb::sizing {

enum class Estimator : std::uint8_t { histogram, adaptive };

/// In the order of the enum.
inline constexpr auto estimator_names = std::to_array<std::string_view>({"histogram", "adaptive"});

inline constexpr auto all_estimators = [] {
  std::array<Estimator, estimator_names.size()> all{};
  for (std::uint8_t index = 0; auto& estimator : all) estimator = Estimator{index++};
  return all;
}();

constexpr std::string_view name_of(Estimator estimator) {
  return estimator_names[static_cast<std::size_t>(estimator)];
}

constexpr std::optional<Estimator> estimator_named(std::string_view name) {
  for (const auto estimator : all_estimators) {
    if (name == name_of(estimator)) return estimator;
  }
  return std::nullopt;
}

}  // namespace plumb::sizing
