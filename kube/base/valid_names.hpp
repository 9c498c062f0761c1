#pragma once

#include <string_view>

namespace plumb::kube {

/// Checks the length and the characters that most kinds allow in a name.
constexpr bool is_object_name(std::string_view text) {
  return !text.empty() && text.size() <= 253 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string_view::npos;
}

/// A namespace's name must be a DNS label.
constexpr bool is_namespace_name(std::string_view text) {
  return is_object_name(text) && text.size() <= 63 && !text.starts_with('-') &&
         !text.ends_with('-') && text.find('.') == std::string_view::npos;
}

}  // namespace plumb::kube
