#pragma once

#include <string>
#include <string_view>

namespace plumb::kube {

/// Respells valid JSON that simdjson refuses. An integer beyond 64 bits becomes a real number, a
/// number beyond the range of `double` becomes the largest one, and a list or an object that lies
/// inside `deepest` others becomes null. Anything that is not JSON stays so.
std::string within_parser_limits(std::string_view json, std::size_t deepest);

}  // namespace plumb::kube
