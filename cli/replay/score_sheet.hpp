#pragma once

#include "cli/common/console.hpp"
#include "cli/replay/replay.hpp"

namespace plumb::cli {

/// What every format calls the requests that the pods really had.
inline constexpr std::string_view actual_column = "actual";

/// One score, as every format names it.
struct ScoreLine {
  std::string_view key;
  std::string_view label;
  /// Unset if no sample has a request for its resource.
  std::optional<double> value;
  std::string_view unit;
  int decimals = 0;
  bool is_guard = false;

  std::string text() const {
    return value ? fmt::format("{:.{}f}{}", *value, decimals, unit) : "-";
  }
};

/// The five scores, then the four guards.
using ScoreLines = std::array<ScoreLine, 9>;
ScoreLines lines_of(const Scores& scores);

/// `0.84`, or a dash if there is nothing to compare with.
std::string ratio_text(std::optional<double> value, std::optional<double> base);

/// `120 workloads, 867,000 samples scored ...`
std::string describe_extent(const Replay& replay, const Scores& scores);

/// Says how many samples the actual requests cover. Empty if the estimators have no more.
std::string describe_coverage(const std::optional<Scores>& actual, const Scores& estimated);

void print_scores(const Replay& replay, Console& console);
void print_scores_as_json(const Replay& replay, Console& console);

}  // namespace plumb::cli
