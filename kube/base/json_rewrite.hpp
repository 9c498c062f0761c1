#pragma once

#include <string>
#include <string_view>

namespace plumb::kube {

/// Rewrites valid JSON that simdjson refuses. An integer beyond 64 bits becomes a real number. A
/// number beyond the range of `double` becomes the largest `double`. A list or an object nested
/// inside `deepest` others becomes null. Invalid JSON stays invalid.
std::string within_parser_limits(std::string_view json, std::size_t deepest);

}  // namespace plumb::kube
