#pragma once

#include <cstddef>
#include <memory>

namespace caf {
class actor_system;  // NOLINT(readability-identifier-naming): it is CAF's.
}

namespace plumb::actors {

std::shared_ptr<caf::actor_system> start_actor_system(std::size_t worker_threads);

}  // namespace plumb::actors
