#include "cli/replay/plot_data.hpp"

namespace plumb::cli {

void PlotData::Column::merge(const Column& other) {
  readings += other.readings;
  for (const auto resource : all_resources) {
    auto& ours = totals[resource];
    const auto& theirs = other.totals[resource];
    ours.peak = std::max(ours.peak, theirs.peak);
    ours.used += theirs.used;
    ours.actual += theirs.actual;
    ours.actual_readings += theirs.actual_readings;
    for (std::size_t at = 0; at < ours.requested.size(); ++at) {
      ours.requested[at] += theirs.requested[at];
    }
  }
}

void PlotData::halve() {
  std::vector<Column> wider((columns_.size() + 1) / 2);
  for (std::size_t at = 0; at < columns_.size(); ++at) wider[at / 2].merge(columns_[at]);
  columns_ = std::move(wider);
  width_ *= 2;
}

void PlotData::put(Duration age, const Column& reading) {
  while (age / width_ >= std::int64_t{most_columns}) halve();
  const auto place = static_cast<std::size_t>(age / width_);
  if (place >= columns_.size()) columns_.resize(place + 1);
  columns_[place].merge(reading);
}

void PlotData::choose_width(Duration age) {
  if (++times_ == 1) width_ = age;
  if (times_ == 2 && age < 2 * width_) {
    const auto earlier = std::exchange(columns_, {}).back();
    put(std::exchange(width_, age - width_), earlier);
  }
}

void PlotData::add(const Reading& reading, const Replay::Step& step) {
  // There is no request yet at the first reading.
  const auto age = reading.at - first_;
  if (age <= 0s) return;
  if (std::exchange(last_age_, age) != age) choose_width(age);

  Column one{.readings = 1};
  for (const auto resource : all_resources) {
    auto& totals = one.totals[resource];
    totals.peak = totals.used = static_cast<double>(reading.used[resource].value);
    if (const auto& actual = reading.requested[resource]) {
      totals.actual = static_cast<double>(actual->value);
      totals.actual_readings = 1;
    }
    for (std::size_t at = 0; at < step.requests.size(); ++at) {
      totals.requested[at] = static_cast<double>(step.requests[at][resource].value);
    }
  }
  put(age, one);
}

}  // namespace plumb::cli
