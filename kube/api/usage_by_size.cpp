#include "kube/api/usage_by_size.hpp"

#include "kube/api/size_record_json.hpp"
#include "kube/api/stored_cells.hpp"

namespace plumb::kube {
namespace {

constexpr std::int64_t most_reads = std::int64_t{1} << 50;

template <class... Cells>
nlohmann::json row_of(Cells... cells) {
  return nlohmann::json::array({nlohmann::json(std::move(cells))...});
}

template <class Item, class Encode>
nlohmann::json encode_rows(const std::vector<Item>& items, const Encode& encode) {
  auto rows = nlohmann::json::array();
  for (const auto& item : items) rows.push_back(encode(item));
  return rows;
}

template <class Decode>
auto decode_rows(const Json& rows, const Decode& decode) {
  if (rows.items().size() > most_sizes_recorded) rows.reject("has too many rows");
  std::vector<std::invoke_result_t<Decode, Json>> items;
  for (const auto row : rows.items()) items.push_back(decode(row));
  return items;
}

nlohmann::json encode_counts(const ClusterSize& size) {
  auto row = nlohmann::json::array();
  for (const auto& count : size.values) row.push_back(count ? nlohmann::json(*count) : nullptr);
  return row;
}

ClusterSize decode_counts(const Json& row) {
  ClusterSize size;
  const auto cells = cells_of<all_units.size()>(row);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (cells[index]) size.values[index] = decode_up_to(cells[index], 1'000'000'000'000);
  }
  return size;
}

nlohmann::json encode_both_amounts(const PerResource<Amount>& used) {
  return row_of(used.cpu.value, used.memory.value);
}

PerResource<Amount> decode_both_amounts(const Json& row) {
  const auto [cpu, memory] = cells_of<2>(row);
  return {decode_amount(cpu), decode_amount(memory)};
}

nlohmann::json encode_recent_size(const RecentSize& one) {
  return row_of(encode_counts(one.size), unix_seconds(one.until));
}

RecentSize decode_recent_size(const Json& row) {
  const auto [size, until] = cells_of<2>(row);
  return {decode_counts(size), decode_unix_time(until)};
}

nlohmann::json encode_settled(const SettledUse& use) {
  return row_of(encode_counts(use.size), encode_both_amounts(use.used), unix_seconds(use.since),
                static_cast<int>(use.certainty), unix_seconds(use.peak_at));
}

SettledUse decode_settled(const Json& row) {
  const auto [size, used, since, certainty, peak_at] = cells_of<5>(row);
  return {decode_counts(size), decode_both_amounts(used), decode_unix_time(since),
          static_cast<Certainty>(decode_up_to(certainty, static_cast<int>(Certainty::measured))),
          decode_unix_time(peak_at)};
}

nlohmann::json encode_trend(const std::vector<MemoryPoint>& trend) {
  return encode_rows(trend, [](const MemoryPoint& point) {
    return row_of(unix_seconds(point.at), point.memory.value, encode_counts(point.size));
  });
}

std::vector<MemoryPoint> decode_trend(const Json& rows) {
  return decode_rows(rows, [](const Json& row) {
    const auto [at, memory, size] = cells_of<3>(row);
    return MemoryPoint{decode_unix_time(at), decode_amount(memory), decode_counts(size)};
  });
}

nlohmann::json encode_steady(const SteadyPeriod& steady) {
  return {{"first", encode_counts(steady.first_size)},
          {"reads", steady.reads},
          {"use", encode_settled(steady.use)},
          {"withoutLeak", steady.without_leak.value},
          {"knownGrowth", steady.known_growth.value},
          {"trendReads", steady.trend_reads},
          {"trends", encode_rows(steady.trends, encode_trend)}};
}

SteadyPeriod decode_steady(const Json& json) {
  return {decode_counts(json["first"]),
          decode_up_to(json["reads"], most_reads),
          decode_settled(json["use"]),
          decode_amount(json["withoutLeak"]),
          decode_amount(json["knownGrowth"]),
          decode_up_to(json["trendReads"], most_reads),
          decode_rows(json["trends"], decode_trend)};
}

nlohmann::json encode_peaks_at_size(const PeaksAtSize& one) {
  return row_of(encode_counts(one.size), encode_peaks(one.peaks.cpu),
                encode_peaks(one.peaks.memory), unix_seconds(one.seen),
                unix_seconds(one.after_kill.at), one.after_kill.amount.value);
}

PeaksAtSize decode_peaks_at_size(const Json& row) {
  const auto [size, cpu, memory, seen, killed_at, after_kill] = cells_of<6>(row);
  return {decode_counts(size),
          {decode_peaks(cpu), decode_peaks(memory)},
          {decode_unix_time(killed_at), decode_amount(after_kill)},
          decode_unix_time(seen)};
}

EarlierGrowth decode_growth(const Json& row) {
  constexpr std::int64_t most = std::int64_t{1} << 50;
  const auto [since, memory, seconds] = cells_of<3>(row);
  return {decode_unix_time(since),
          {std::clamp(memory.integer().value_or(0), -most, most)},
          1s * decode_up_to(seconds, 1'000'000'000)};
}

std::optional<Leak> decode_leak(const Json& row) {
  if (!row) return std::nullopt;
  const auto [per_hour, began, grew_at, trend] = cells_of<4>(row);
  return Leak{decode_amount(per_hour), decode_unix_time(began), decode_unix_time(grew_at),
              static_cast<std::size_t>(decode_up_to(trend, most_sizes_recorded))};
}

}  // namespace

nlohmann::json encode_usage_by_size(const UsageBySize& usage) {
  nlohmann::json json{{"revision", usage.revision},
                      {"lastReads", encode_rows(usage.last_reads, encode_both_amounts)},
                      {"lastRead", unix_seconds(usage.last_read)},
                      {"process", encode_pod_id(usage.process)},
                      {"recentSizes", encode_rows(usage.recent_sizes, encode_recent_size)},
                      {"steady", encode_steady(usage.steady)},
                      {"settled", encode_rows(usage.settled, encode_settled)},
                      {"growth", row_of(unix_seconds(usage.growth.since), usage.growth.memory.value,
                                        usage.growth.within / 1s)},
                      {"peaks", encode_rows(usage.peaks, encode_peaks_at_size)},
                      {"rule", usage.rule}};
  if (const auto& leak = usage.leak) {
    json["leak"] = row_of(leak->per_hour.value, unix_seconds(leak->began),
                          unix_seconds(leak->grew_at), leak->trend);
  }
  return json;
}

UsageBySize decode_usage_by_size(const Json& json) {
  return {decode_up_to(json["revision"], most_reads),
          decode_rows(json["lastReads"], decode_both_amounts),
          decode_unix_time(json["lastRead"]),
          decode_pod_id(json["process"]),
          decode_rows(json["recentSizes"], decode_recent_size),
          decode_steady(json["steady"]),
          decode_rows(json["settled"], decode_settled),
          decode_growth(json["growth"]),
          decode_leak(json["leak"]),
          decode_rows(json["peaks"], decode_peaks_at_size),
          static_cast<std::uint32_t>(json["rule"].integer().value_or(0))};
}

}  // namespace plumb::kube
