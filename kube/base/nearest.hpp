#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace plumb::kube {

/// Adding, removing or replacing a letter is one edit, and so is swapping two neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The real name that was most likely meant; nothing if none is alike. A name is alike if under
/// half of it is mistyped, or if one of the two is part of the other. Case does not count.
std::optional<std::string_view> nearest(std::string_view mistyped,
                                        std::span<const std::string_view> real);

}  // namespace plumb::kube
