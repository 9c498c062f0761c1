#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace plumb::bench {

/// The rows of the table, in order.
enum class Figure : std::uint8_t {
  peak_memory,
  cpu,
  cpu_traced,
  cpu_drifting,
  drifting_status_writes,
  drifting_checkpoint_writes,
  drifting_resizes,
  messages,
  spans_exported,
  history_writes,
  status_writes,
  checkpoint_writes,
  policy_writes,
  all_writes,
  oom_to_status,
  enrolment,
  start_up,
  bare_client,
  start_up_others_tail,
  start_up_oom_to_resize,
  increase,
  increase_others_tail,
  increase_oom_to_resize,
  most_on_one_node,
  increase_memory,
  dropped_events,
  review_cpu,
  review_median,
  review_tail,
  control_tail,
  usage_reads,
  samples_served,
  samples_taken,
  oldest_unsaved,
  evictions,
  takeover_read,
  takeover_write,
  takeover_lists,
};

/// In the units of their rows. One that a run cannot give is absent.
using Figures = std::map<Figure, double>;

struct Column {
  std::string_view title;
  Figures figures;
};

/// As Markdown. Each of the others also gets its ratio to Plumb.
void print_table(const Figures& plumb, const std::vector<Column>& others);

}  // namespace plumb::bench
