#pragma once

#include <string_view>

namespace plumb::kube {

/// Whether a namespace could have that name, which must be a DNS label.
constexpr bool is_namespace_name(std::string_view text) {
  constexpr std::size_t longest = 63;
  return !text.empty() && text.size() <= longest && !text.starts_with('-') &&
         !text.ends_with('-') &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace plumb::kube
