#include "bootstrap/commands/tools.hpp"

#include "bootstrap/commands/completion/completion.hpp"
#include "bootstrap/commands/convert/convert.hpp"
#include "bootstrap/commands/doctor/doctor.hpp"
#include "bootstrap/commands/explain/explain.hpp"
#include "bootstrap/commands/replay/replay_command.hpp"
#include "bootstrap/commands/report/report.hpp"
#include "bootstrap/commands/trace/trace.hpp"

namespace plumb::cli {

std::vector<Tool> all_tools() {
  return {explain_tool(), doctor_tool(), report_tool(),    trace_tool(),
          convert_tool(), replay_tool(), completion_tool()};
}

}  // namespace plumb::cli
