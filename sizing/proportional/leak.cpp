#include "sizing/proportional/leak.hpp"

#include <span>

#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/proportional/memory_line.hpp"
#include "sizing/proportional/settled_use.hpp"
#include "sizing/proportional/size_comparison.hpp"

namespace plumb::sizing {
namespace {

using kube::MemoryPoint;

/// A leak may take minutes or days to show, so several series watch for it. With a read a minute
/// they span 12 minutes, 48 minutes, and so on up to 8.5 days.
constexpr std::size_t points_in_trend = 12;
constexpr std::size_t trend_count = 6;

constexpr double least_growth = 0.1;

std::int64_t reads_in_point(std::size_t trend) { return std::int64_t{1} << (2 * trend); }

/// A step, or growth that slows down as after a start, has a quarter with little growth.
bool keeps_growing(std::span<const MemoryPoint> points, Amount known_growth) {
  constexpr std::size_t in_quarter = points_in_trend / 4;
  if (points.size() < points_in_trend || points.back().memory <= times(known_growth, 1.05))
    return false;
  std::array<double, 4> quarters{};
  for (std::size_t index = 0; index < points_in_trend; ++index)
    quarters.at(index / in_quarter) += static_cast<double>(points[index].memory.value);
  const double growth = quarters.back() - quarters.front();
  const double of_cluster = growth_between(points.front().size, points.back().size);
  const auto is_flat = [&](double from, double to) { return to - from < growth / 5; };
  return growth > (least_growth + of_cluster) * quarters.front() &&
         std::ranges::adjacent_find(quarters, is_flat) == quarters.end() &&
         line_through(points).is_significant;
}

/// Returns how many of the series have just had their last point completed.
std::size_t add_to_trends(kube::SteadyPeriod& steady, const MemoryPoint& read) {
  steady.trends.resize(trend_count);
  std::size_t completed = 0;
  for (std::size_t index = 0; index < trend_count; ++index) {
    auto& trend = steady.trends[index];
    const auto width = reads_in_point(index);
    if (steady.trend_reads % width == 0 || trend.empty()) trend.push_back(read);
    if (trend.size() > points_in_trend) trend.erase(trend.begin(), trend.end() - points_in_trend);
    if (read.memory >= trend.back().memory) trend.back() = read;
    completed += (steady.trend_reads + 1) % width == 0 ? 1 : 0;
  }
  ++steady.trend_reads;
  return completed;
}

void note_growth(kube::UsageBySize& record, std::size_t index) {
  auto& steady = record.steady;
  const auto& trend = steady.trends[index];
  const auto line = line_through(trend);
  // Growth that is in the period's first point was there in the reads before that too.
  const bool is_from_start =
      steady.reads < std::ssize(trend) * reads_in_point(index) + reads_to_settle;
  auto began = is_from_start ? steady.use.since : trend.front().at;
  if (const auto& [since, memory, within] = record.growth;
      is_from_start && within > 0s &&
      2 * static_cast<double>(memory.value) >= line.per_hour * hours_in(within)) {
    began = std::min(began, since);
  }
  const kube::Leak found{truncated(line.per_hour), began, trend.back().at, index};
  if (!record.leak || began < record.leak->began) {
    record.leak = found;
    steady.without_leak = std::max(line.at(began), Amount{1});
  } else if (index >= record.leak->trend) {
    record.leak->per_hour = found.per_hour;
    record.leak->trend = index;
  }
}

/// Growth that has paused for as long as it lasted, or that the process gives back, was need.
void check_leak(kube::UsageBySize& record, Time now) {
  auto& [per_hour, began, grew_at, index] = record.leak.value();
  auto& steady = record.steady;
  const auto& trend = steady.trends[std::min(index, trend_count - 1)];
  if (trend.size() < points_in_trend) return;
  const auto line = line_through(trend);
  if (3 * line.per_hour >= static_cast<double>(per_hour.value)) {
    grew_at = now;
    // The whole time since it began gives the rate more exactly than any series.
    if (began >= steady.use.since &&
        hours_in(now - began) > 1.5 * hours_in(now - trend.front().at)) {
      const auto leaked = line.at(now).value - steady.without_leak.value;
      per_hour = truncated(static_cast<double>(leaked) / hours_in(now - began));
    }
    return;
  }
  const bool falls = line.per_hour < 0 && line.is_significant &&
                     steady.use.certainty != kube::Certainty::may_be_left_over;
  if (!falls && now - grew_at < std::min<Duration>(grew_at - began, 24h)) return;
  record.leak.reset();
  steady.without_leak = {};
  steady.known_growth = steady.use.used.memory;
}

}  // namespace

void watch_for_leak(kube::UsageBySize& record, const MemoryPoint& read) {
  const auto completed = add_to_trends(record.steady, read);
  for (std::size_t index = 0; index < completed; ++index) {
    if (keeps_growing(record.steady.trends[index], record.steady.known_growth))
      note_growth(record, index);
  }
  if (record.leak && record.leak->trend < completed) check_leak(record, read.at);
}

void note_earlier_growth(kube::UsageBySize& record) {
  const auto& steady = record.steady;
  if (steady.trend_reads < 2 || steady.use.certainty != kube::Certainty::measured) return;
  const auto longest = std::ranges::min_element(steady.trends, {}, [](const auto& trend) {
    return trend.size() < 2 ? Time::max() : trend.front().at;
  });
  if (longest == steady.trends.end() || longest->size() < 2) return;
  record.growth.memory.value += longest->back().memory.value - longest->front().memory.value;
  record.growth.within += longest->back().at - longest->front().at;
}

void subtract_leak(const kube::Leak& leak, std::vector<kube::SettledUse>& entries) {
  for (auto& entry : entries) {
    if (entry.certainty != kube::Certainty::measured || entry.peak_at <= leak.began) continue;
    entry.used.memory = without_leak(leak, entry.used.memory, entry.peak_at);
    entry.certainty = kube::Certainty::leak_subtracted;
  }
}

void forget_leaked_memory(kube::UsageBySize& record, Time now) {
  auto& steady = record.steady;
  record.growth = {now};
  steady.trends.clear();
  steady.trend_reads = 0;
  if (!record.leak) return;
  subtract_leak(*record.leak, record.settled);
  record.leak->began = record.leak->grew_at = now;
  steady.use.used.memory = steady.without_leak;
}

Amount without_leak(const kube::Leak& leak, Amount used, Time at) {
  return {std::max<std::int64_t>(used.value - times(leak.per_hour, hours_in(at - leak.began)).value,
                                 0)};
}

std::string describe_rate(Amount per_hour) {
  return fmt::format("about {} an hour", kube::readable(Resource::memory, per_hour));
}

}  // namespace plumb::sizing
