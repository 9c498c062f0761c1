#include "tests/bench/figures.hpp"

#include <array>
#include <string>

#include <fmt/format.h>

namespace plumb::bench {
namespace {

struct Row {
  Figure figure;
  std::string_view title;
  int decimals = 0;
  /// Less is better, so a ratio means something.
  bool is_cost = true;
};

constexpr auto rows = std::to_array<Row>({
    {Figure::peak_memory, "Peak resident memory, MiB", 1},
    {Figure::cpu, "CPU seconds a minute", 3},
    {Figure::cpu_traced, "  while every message is traced", 3},
    {Figure::cpu_drifting, "CPU seconds a minute while usage drifts", 3},
    {Figure::drifting_status_writes, "  status writes a minute"},
    {Figure::drifting_checkpoint_writes, "  checkpoint writes a minute"},
    {Figure::drifting_resizes, "  resizes a minute", 0, false},
    {Figure::messages, "Messages between actors a minute", 0, false},
    {Figure::spans_exported, "Spans exported a minute", 0, false},
    {Figure::history_writes, "Status and checkpoint writes a minute"},
    {Figure::status_writes, "  of status"},
    {Figure::checkpoint_writes, "  of checkpoints"},
    {Figure::policy_writes, "Writes of the policy and its VPAs a minute"},
    {Figure::all_writes, "All writes a minute"},
    {Figure::oom_to_status, "OOM kill until the status shows it, median, s", 2},
    {Figure::enrolment, "Start until the policy has written every VPA, s", 1},
    {Figure::start_up, "Start until every VPA has a recommendation, s", 1},
    {Figure::bare_client, "  a bare client's time for the same writes", 1, false},
    {Figure::start_up_others_tail, "  another client's 99th percentile meanwhile", 3},
    {Figure::start_up_oom_to_resize, "  slowest OOM kill until the resize meanwhile", 2},
    {Figure::increase, "Higher usage until every pod is resized, s"},
    {Figure::increase_others_tail, "  another client's 99th percentile meanwhile", 3},
    {Figure::increase_oom_to_resize, "  slowest OOM kill until the resize meanwhile", 2},
    {Figure::most_on_one_node, "  most resizes at once on one node", 0, false},
    {Figure::increase_memory, "  peak resident memory, MiB", 1},
    {Figure::dropped_events, "  events dropped"},
    {Figure::review_cpu, "Webhook CPU per review, µs"},
    {Figure::review_median, "Webhook latency, median, ms", 2},
    {Figure::review_tail, "Webhook latency, 99th percentile, ms", 2},
    {Figure::control_tail, "  of a thread that only spins for as long", 2, false},
    {Figure::usage_reads, "Reads of usage a minute", 1, false},
    {Figure::samples_served, "Samples of VPAs' containers served, per read", 0, false},
    {Figure::samples_taken, "Samples taken in, per read", 0, false},
    {Figure::oldest_unsaved, "Oldest unsaved checkpoint at the end, s"},
    {Figure::evictions, "Evictions before any OOM kill"},
    {Figure::takeover_read, "Standby: Lease until it reads usage, s", 2},
    {Figure::takeover_write, "Standby: Lease until its first write, s", 2},
    {Figure::takeover_lists, "Standby: lists after getting the Lease"},
});

std::string cell(const Row& row, const Figures& figures) {
  const auto found = figures.find(row.figure);
  return found == figures.end() ? "" : fmt::format("{:.{}f}", found->second, row.decimals);
}

std::string ratio(const Row& row, const Figures& plumb, const Figures& other) {
  if (!row.is_cost || !plumb.contains(row.figure) || !other.contains(row.figure)) return "";
  const auto ours = plumb.at(row.figure);
  return ours > 0 ? fmt::format("{:.2f}", other.at(row.figure) / ours) : "";
}

}  // namespace

void print_table(const Figures& plumb, const std::vector<Column>& others) {
  const auto line = [&](std::string_view title, std::string_view ours, const auto& cells_of) {
    fmt::print("| {:46} | {:>8} |", title, ours);
    for (const auto& other : others) {
      const auto [theirs, times] = cells_of(other);
      fmt::print(" {:>8} | {:>6} |", theirs, times);
    }
    fmt::print("\n");
  };
  line("", "Plumb", [](const Column& other) { return std::pair{other.title, "Ratio"}; });
  line("---", "---:", [](const Column&) { return std::pair{"---:", "---:"}; });
  for (const auto& row : rows) {
    if (!plumb.contains(row.figure)) continue;
    line(row.title, cell(row, plumb), [&](const Column& other) {
      return std::pair{cell(row, other.figures), ratio(row, plumb, other.figures)};
    });
  }
}

}  // namespace plumb::bench
