#pragma once

#include "cli/replay/replay.hpp"

namespace plumb::cli {

/// One workload's usage and requests in as much detail as a plot can show. When the columns run
/// out, each two become one.
class PlotData {
 public:
  static constexpr std::size_t most_columns = 480;

  struct Totals {
    double peak = 0;
    double used = 0;
    /// For each estimator.
    std::array<double, sizing::all_estimators.size()> requested{};
    /// Of the readings that have an actual request.
    double actual = 0;
    std::int64_t actual_readings = 0;

    std::optional<double> mean_actual() const {
      if (actual_readings == 0) return std::nullopt;
      return actual / static_cast<double>(actual_readings);
    }
  };

  struct Column {
    std::int64_t readings = 0;
    PerResource<Totals> totals;

    void merge(const Column& other);
  };

  PlotData(std::string_view workload, Time first) : workload_(workload), first_(first) {}

  void add(const Reading& reading, const Replay::Step& step);

  const std::string& workload() const { return workload_; }
  Time first() const { return first_; }
  Duration column_width() const { return width_; }
  const std::vector<Column>& columns() const { return columns_; }

 private:
  void halve();
  void choose_width(Duration age);
  void put(Duration age, const Column& reading);

  std::string workload_;
  Time first_;
  /// Several pods may have a reading at one time.
  std::int64_t times_ = 0;
  Duration last_age_{};
  /// Starts as the shorter of the first two intervals, since one may be a gap. Any narrower, and
  /// columns would be left empty.
  Duration width_{};
  std::vector<Column> columns_;
};

}  // namespace plumb::cli
