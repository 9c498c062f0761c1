#include "cli/subcommands.hpp"

#include "cli/completion/completion.hpp"
#include "cli/convert/convert.hpp"
#include "cli/doctor/doctor.hpp"
#include "cli/explain/explain.hpp"
#include "cli/export/export.hpp"
#include "cli/forget/forget.hpp"
#include "cli/history/history.hpp"
#include "cli/pause/pause.hpp"
#include "cli/pin/pin.hpp"
#include "cli/plan/plan.hpp"
#include "cli/replay/replay_command.hpp"
#include "cli/report/report.hpp"
#include "cli/trace/trace.hpp"

namespace plumb::cli {

std::vector<Subcommand> all_subcommands() {
  return {
      explain_command(), doctor_command(),  report_command(), plan_command(),
      history_command(), undo_command(),    pin_command(),    unpin_command(),
      pause_command(),   resume_command(),  forget_command(), export_command(),
      trace_command(),   convert_command(), replay_command(), completion_command(all_subcommands)};
}

}  // namespace plumb::cli
