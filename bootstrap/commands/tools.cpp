#include "bootstrap/commands/tools.hpp"

#include "bootstrap/commands/completion/completion.hpp"

namespace plumb::cli {

std::vector<Tool> all_tools() {
  return {
      // Each folder beside this file has a header that gives its `Tool`.
      completion_tool(),
  };
}

}  // namespace plumb::cli
