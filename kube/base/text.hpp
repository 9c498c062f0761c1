#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plumb::kube {

/// Both change ASCII letters only.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The number of code points in UTF-8 text.
std::size_t count_characters(std::string_view text);

/// Breaks at spaces into lines of at most `width` characters. A longer word is not broken.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

/// False if `text` has a control character, which could end an HTTP header and begin another.
bool fits_in_header(std::string_view text);

}  // namespace plumb::kube
