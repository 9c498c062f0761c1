#pragma once

#include <iosfwd>

#include "cli/replay/plot_data.hpp"

namespace plumb::cli {

/// A page of the scores, and of usage against requests over time. It has no script and loads
/// nothing.
class PlotPage {
 public:
  /// Later workloads are scored, but not plotted.
  static constexpr std::size_t most_plots = 200;

  void add(std::string_view workload, const Reading& reading, const Replay::Step& step);

  void write(const Replay& replay, std::string_view source, std::ostream& out) const;

 private:
  std::vector<PlotData> plots_;
};

}  // namespace plumb::cli
