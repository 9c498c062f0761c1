#include "bootstrap/commands/tools.hpp"

#include "bootstrap/commands/completion/completion.hpp"
#include "bootstrap/commands/convert/convert.hpp"

namespace plumb::cli {

std::vector<Tool> all_tools() {
  return {
      // Each folder beside this file has a header that gives its `Tool`.
      convert_tool(),
      completion_tool(),
  };
}

}  // namespace plumb::cli
