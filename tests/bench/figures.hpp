#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace plumb::bench {

/// The rows of the table, in order.
enum class Figure : std::uint8_t {
  peak_memory,
  cpu,
  cpu_traced,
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
  start_up_floor,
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

/// As Markdown.
void print_table(const Figures& plumb, const std::optional<Figures>& upstream);

}  // namespace plumb::bench
