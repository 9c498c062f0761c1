#include "sizing/estimators/adaptive/adaptive_state.hpp"

#include <cmath>

#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"

namespace plumb::sizing {
namespace {

using kube::Json;

constexpr double full_shortfall = 65535;
constexpr double full_day = 10000;
constexpr std::int64_t kibibyte = 1024;

std::int64_t whole_seconds(Time time) { return time.time_since_epoch() / 1s; }

/// Two bytes a level: the square root of its share of the mean, which keeps the rare peaks.
std::string encode_curve(const ShortfallCurve& curve) {
  const double mean = curve.by_level.empty() ? 0 : curve.by_level.front();
  std::string bytes;
  for (const double shortfall : curve.by_level) {
    const auto code = std::lround(full_shortfall * std::sqrt(shortfall / mean));
    if (code == 0) break;
    bytes += {static_cast<char>(code / 256), static_cast<char>(code % 256)};
  }
  return fmt::format(R"([{},{:.7g},"{}"])", curve.weight / 1s, mean, kube::encode_base64(bytes));
}

std::string encode_day(const MemoryDay& day) {
  const double level = day.mean / static_cast<double>(std::max<std::int64_t>(day.peak.value, 1));
  return fmt::format("{},{},{}", whole_seconds(day.peak_at),
                     (day.peak.value + kibibyte - 1) / kibibyte,
                     std::lround(full_day * std::min(level, 1.0)));
}

std::vector<Json> row_of(const Json& json, std::size_t least) {
  std::vector<Json> cells;
  for (const auto cell : json.items()) cells.push_back(cell);
  if (cells.size() < least) json.reject("a row is too short");
  return cells;
}

double number_up_to(const Json& json, double most) {
  const double value = json.number().value_or(-1);
  if (value < 0 || value > most) json.reject("out of range");
  return value;
}

std::int64_t whole_up_to(const Json& json, double most) {
  return std::llround(number_up_to(json, most));
}

Duration span_in(const Json& json) { return std::chrono::seconds{whole_up_to(json, 4e9)}; }
Time time_in(const Json& json) { return Time{std::chrono::seconds{whole_up_to(json, 8e9)}}; }

ShortfallCurve decode_curve(const Json& json) {
  const auto cells = row_of(json, 3);
  const double mean = number_up_to(cells[1], 1e7);
  const auto bytes = kube::decode_base64(cells[2].text());
  if (!bytes || bytes->size() > 2 * ShortfallCurve::most_levels) json.reject("not a curve");
  ShortfallCurve curve{.weight = span_in(cells[0])};
  double most = mean;
  for (std::size_t at = 0; mean > 0 && at + 1 < bytes->size(); at += 2) {
    const int code = static_cast<unsigned char>((*bytes)[at]) * 256 +
                     static_cast<unsigned char>((*bytes)[at + 1]);
    if (code == 0) break;
    most = std::min(most, mean * std::pow(code / full_shortfall, 2));
    curve.by_level.push_back(most);
  }
  return curve;
}

MemoryDays decode_days(const Json& json) {
  const auto today = row_of(json["today"], 2);
  MemoryDays memory{.end = time_in(today[0]), .samples = whole_up_to(today[1], 1e12)};
  const auto cells = row_of(json["days"], 0);
  if (cells.size() > 3 * MemoryDays::most_days) json.reject("too many days");
  for (std::size_t at = 0; at + 2 < cells.size(); at += 3) {
    const Amount peak{whole_up_to(cells[at + 1], 1e11) * kibibyte};
    const double level = number_up_to(cells[at + 2], full_day) / full_day;
    memory.days.push_back({time_in(cells[at]), peak, level * static_cast<double>(peak.value)});
  }
  return memory;
}

}  // namespace

std::string encode_adaptive(const AdaptiveState& state) {
  std::vector<std::string> days;
  days.reserve(state.memory.days.size());
  for (const auto& day : state.memory.days) days.push_back(encode_day(day));
  return fmt::format(R"({{"target":[{},{}],"regret":{:.4g},"settled":[{},{}],)"
                     R"("lastOom":{},"cpuLong":{},"cpuRecent":{},"today":[{},{}],"days":[{}]}})",
                     state.target.cpu.value, state.target.memory.value, state.regret,
                     whole_seconds(state.last_batch), state.batch_span / 1s,
                     whole_seconds(state.last_oom), encode_curve(state.cpu_long),
                     encode_curve(state.cpu_recent), whole_seconds(state.memory.end),
                     state.memory.samples, fmt::join(days, ","));
}

std::optional<AdaptiveState> decode_adaptive(std::string_view text) {
  std::optional<AdaptiveState> state;
  static_cast<void>(kube::read_json(text, [&](const Json& json) {
    const auto target = row_of(json["target"], 2);
    const auto batch = row_of(json["settled"], 2);
    state =
        AdaptiveState{.cpu_long = decode_curve(json["cpuLong"]),
                      .cpu_recent = decode_curve(json["cpuRecent"]),
                      .memory = decode_days(json),
                      .target = {{whole_up_to(target[0], 1e15)}, {whole_up_to(target[1], 1e15)}},
                      .regret = number_up_to(json["regret"], 1),
                      .last_batch = time_in(batch[0]),
                      .batch_span = span_in(batch[1]),
                      .last_oom = time_in(json["lastOom"])};
  }));
  return state;
}

}  // namespace plumb::sizing
