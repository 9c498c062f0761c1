#include "sizing/proportional/memory_line.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {

Amount MemoryLine::at(Time time) const {
  return truncated(at_start + per_hour * hours_in(time - start));
}

MemoryLine line_through(std::span<const kube::MemoryPoint> points) {
  // How many times its standard error a slope must be. Noise gives that once in 30,000 series.
  constexpr double least_significance = 6.5;
  const auto count = static_cast<double>(points.size());
  const auto hour_of = [&](const auto& point) { return hours_in(point.at - points[0].at); };
  double mean_hour = 0;
  double mean_bytes = 0;
  for (const auto& point : points) {
    mean_hour += hour_of(point) / count;
    mean_bytes += static_cast<double>(point.memory.value) / count;
  }
  double of_time = 0;
  double of_both = 0;
  double of_memory = 0;
  for (const auto& point : points) {
    const auto [hours, bytes] =
        std::pair{hour_of(point) - mean_hour, static_cast<double>(point.memory.value) - mean_bytes};
    of_time += hours * hours;
    of_both += hours * bytes;
    of_memory += bytes * bytes;
  }
  if (of_time <= 0) return {};
  const double explained = of_both * of_both / of_time;
  const double noise = (of_memory - explained) / (count - 2);
  const double slope = of_both / of_time;
  return {points[0].at, mean_bytes - slope * mean_hour, slope,
          explained > least_significance * least_significance * noise};
}

}  // namespace plumb::sizing
