#include "cli/explain/chart.hpp"

#include <array>

#include "sizing/history/histogram.hpp"

namespace plumb::cli::explain {

Chart draw_chart(Resource resource, std::span<const kube::SavedHistogram::Bucket> usage,
                 const std::optional<kube::Quantity>& request,
                 const std::optional<kube::Quantity>& target, std::size_t width) {
  constexpr std::array<std::string_view, 9> bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const auto bucket_at = [&](const kube::Quantity& quantity) {
    return sizing::bucket_of(resource, kube::amount_of(resource, quantity));
  };
  std::size_t first = usage.front().index;
  std::size_t last = usage.back().index;
  for (const auto& marked : {request, target}) {
    if (!marked) continue;
    first = std::min(first, bucket_at(*marked));
    last = std::max(last, bucket_at(*marked));
  }
  const auto column_of = [&](std::size_t bucket) {
    return (bucket - first) * width / (last + 1 - first);
  };

  // Where buckets share a column the tallest shows, so that a rare peak is not averaged away.
  std::vector<std::uint64_t> heights(width);
  for (const auto& [bucket, weight] : usage) {
    const auto end = std::max(column_of(bucket + 1), column_of(bucket) + 1);
    for (auto at = column_of(bucket); at < end; ++at) {
      heights.at(at) = std::max<std::uint64_t>(heights.at(at), weight);
    }
  }
  Chart chart{sizing::bucket_start(resource, first),
              sizing::bucket_start(resource, std::min(last + 1, kube::histogram_buckets - 1)), "",
              std::string(width, ' ')};
  const auto tallest = std::max<std::uint64_t>(std::ranges::max(heights), 1);
  for (const auto height : heights) {
    chart.bars += bars.at((height * (bars.size() - 1) + tallest - 1) / tallest);
  }
  for (const auto& [marked, letter] : {std::pair{request, 'R'}, std::pair{target, 'T'}}) {
    if (!marked) continue;
    const auto bucket = bucket_at(*marked);
    auto& mark = chart.marks.at((column_of(bucket) + column_of(bucket + 1)) / 2);
    mark = mark == ' ' ? letter : '=';
  }
  return chart;
}

}  // namespace plumb::cli::explain
