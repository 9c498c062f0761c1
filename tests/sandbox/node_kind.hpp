#pragma once

#include <cstdint>

namespace plumb::sandbox {

enum class NodeKind : std::uint8_t { simulated, real };

}  // namespace plumb::sandbox
