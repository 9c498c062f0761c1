#include "bootstrap/commands/tools.hpp"

namespace plumb::cli {

std::vector<Tool> all_tools() {
  return {
      // Each folder beside this file has a header that gives its `Tool`.
  };
}

}  // namespace plumb::cli
