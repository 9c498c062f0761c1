#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace plumb::kube {

/// Adding, removing or replacing a letter is one edit, and so is swapping two neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The name in `real` that was most likely meant, or nothing if none is similar. Two names are
/// similar if less than half of their letters differ, or if one contains the other. Case is
/// ignored.
std::optional<std::string_view> nearest(std::string_view mistyped,
                                        std::span<const std::string_view> real);

}  // namespace plumb::kube
