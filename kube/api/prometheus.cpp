#include "kube/api/prometheus.hpp"

#include <charconv>
#include <cmath>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

void decode_point(const Json& pair, std::vector<Point>& points) {
  if (pair.items().size() != 2) pair.reject("expected a time and a value");
  auto cell = pair.items().begin();
  const double seconds = (*cell).number().value_or(0);
  if (seconds < 0 || seconds > 7e9) pair.reject("the time is out of range");
  ++cell;
  auto text = (*cell).text();
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) {
    pair.reject(fmt::format("{:?} is not a number", text));
  }
  const std::chrono::milliseconds since_epoch{std::llround(seconds * 1000)};
  if (!std::isnan(value)) points.push_back({Time{since_epoch}, value});
}

}  // namespace

Result<Series> parse_series(std::string_view text) {
  return decode(text, [](const Json& json) {
    Series series{json["metric"].string_map()};
    for (const auto pair : json["values"].items()) decode_point(pair, series.points);
    if (const auto pair = json["value"]) decode_point(pair, series.points);
    return series;
  });
}

Result<QueryRemarks> check_query_status(std::string_view envelope) {
  return decode(envelope, [](const Json& answer) {
    constexpr std::size_t longest_remark = 500;
    if (answer["status"].text() != "success") answer.reject("the answer is not a query's result");
    QueryRemarks remarks;
    for (const auto warning : answer["warnings"].items()) {
      const auto text = warning.text();
      auto& remark = text.starts_with("PromQL ") ? remarks.advice : remarks.partial;
      if (remark.empty()) remark = fmt::format("{:?}", text.substr(0, longest_remark));
    }
    // This is how VictoriaMetrics marks a partial result.
    if (remarks.partial.empty() && answer["isPartial"].flag())
      remarks.partial = "isPartial is true";
    return remarks;
  });
}

std::string QueryRange::parameters() const {
  return fmt::format("start={:.3f}&end={:.3f}&step={}", to_seconds(first.time_since_epoch()),
                     to_seconds(last.time_since_epoch()), to_seconds(step));
}

Result<Duration> parse_prometheus_duration(std::string_view text) {
  // Units come once each, from the longest down.
  constexpr std::array<std::pair<std::string_view, Duration>, 7> units{{{"y", 24h * 365},
                                                                        {"w", 24h * 7},
                                                                        {"d", 24h},
                                                                        {"h", 1h},
                                                                        {"m", 1min},
                                                                        {"s", 1s},
                                                                        {"ms", 1ms}}};
  constexpr Duration longest = 24h * 365 * 20;
  Scanner input{text};
  Duration total{};
  const auto* unit = units.begin();
  do {
    const auto count = parse_integer<std::int64_t>(input.take_while(is_digit));
    const auto suffix = input.take_while(std::not_fn(is_digit));
    unit =
        std::find_if(unit, units.end(), [&](const auto& known) { return known.first == suffix; });
    if (!count || unit == units.end()) return fail("{:?} is not a duration such as 8d or 1h", text);
    if (*count > longest / unit->second) return fail("{:?} is too long a duration", text);
    total += *count * (unit++)->second;
  } while (!input.done());
  return total;
}

std::string promql_string(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace plumb::kube
