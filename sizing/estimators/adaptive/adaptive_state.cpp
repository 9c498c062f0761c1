#include "sizing/estimators/adaptive/adaptive_state.hpp"

#include <cmath>
#include <ranges>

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
  const double mean = curve.mean();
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
  return fmt::format("{},{},{}", whole_seconds(day.peak_at), day.peak.value / kibibyte,
                     std::lround(full_day * std::min(level, 1.0)));
}

std::string encode_hours(const HourlyPeaks& hours, Amount unit) {
  auto text = fmt::format("[{}", whole_seconds(hours.end));
  for (const auto peak : hours.peaks) text += fmt::format(",{}", peak.value / unit.value);
  return text + "]";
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

PerResource<Amount> amounts_in(const Json& json) {
  const auto cells = row_of(json, 2);
  return {{whole_up_to(cells[0], 1e15)}, {whole_up_to(cells[1], 1e15)}};
}

MemoryHistory decode_days(const Json& json) {
  const auto today = row_of(json["today"], 2);
  MemoryHistory memory{.day_end = time_in(today[0]), .samples = whole_up_to(today[1], 1e12)};
  const auto cells = row_of(json["days"], 0);
  if (cells.size() > 3 * MemoryHistory::most_days) json.reject("too many days");
  for (std::size_t at = 0; at + 2 < cells.size(); at += 3) {
    const Amount peak{whole_up_to(cells[at + 1], 1e11) * kibibyte};
    const double level = number_up_to(cells[at + 2], full_day) / full_day;
    memory.days.push_back({time_in(cells[at]), peak, level * static_cast<double>(peak.value)});
  }
  return memory;
}

HourlyPeaks decode_hours(const Json& json, Amount unit) {
  const auto cells = row_of(json, 1);
  if (cells.size() > 1 + HourlyPeaks::most_hours) json.reject("too many hours");
  HourlyPeaks hours{.end = std::chrono::ceil<std::chrono::hours>(time_in(cells[0]))};
  for (const auto& cell : std::span{cells}.subspan(1))
    hours.peaks.push_back({whole_up_to(cell, 1e11) * unit.value});
  return hours;
}

double difference_in(const Json& json) {
  const auto value = json.number();
  if (!value || std::abs(*value) > 1e12) json.reject("out of range");
  return *value;
}

/// The fields that release 0.1.0 did not write.
void decode_later_fields(const Json& json, AdaptiveState& state) {
  state.cpu.hours = decode_hours(json["cpuHours"], {1});
  state.memory.hours = decode_hours(json["memoryHours"], {kibibyte});
  const auto histogram = row_of(json["histogram"], 5);
  state.histogram = {.request = amounts_in(json["histogram"]),
                     .resized_at = time_in(histogram[2]),
                     .spare_resizes = difference_in(histogram[3]),
                     .spare_demand = difference_in(histogram[4])};
  if (json["upgraded"].exists())
    state.inherited = std::exchange(state.target, amounts_in(json["upgraded"]));
}

/// That release kept no hours. Those of the days' memory peaks are known.
void convert_from_first_release(AdaptiveState& state) {
  for (const auto& day : state.memory.days) state.memory.hours.add(day.peak, day.peak_at);

  state.inherited = std::exchange(state.target, {});
  state.regret = 0;
}

}  // namespace

std::string encode_adaptive(const AdaptiveState& state) {
  const auto& [cpu, memory, histogram] = std::tie(state.cpu, state.memory, state.histogram);
  std::string text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, R"({{"target":[{},{}],"regret":{:.4g},"settled":[{},{}],"lastOom":{},)",
                 state.in_force().cpu.value, state.in_force().memory.value, state.regret,
                 whole_seconds(state.last_batch), state.batch_span / 1s,
                 whole_seconds(state.last_oom));
  if (state.inherited)
    fmt::format_to(out, R"("upgraded":[{},{}],)", state.target.cpu.value,
                   state.target.memory.value);
  fmt::format_to(out, R"("histogram":[{},{},{},{:.6g},{:.6g}],)", histogram.request.cpu.value,
                 histogram.request.memory.value, whole_seconds(histogram.resized_at),
                 histogram.spare_resizes, histogram.spare_demand);
  fmt::format_to(out, R"("cpuLong":{},"cpuRecent":{},"cpuHours":{},)", encode_curve(cpu.long_run),
                 encode_curve(cpu.recent), encode_hours(cpu.hours, {1}));
  fmt::format_to(out, R"("today":[{},{}],"days":[{}],"memoryHours":{}}})",
                 whole_seconds(memory.day_end), memory.samples,
                 fmt::join(memory.days | std::views::transform(encode_day), ","),
                 encode_hours(memory.hours, {kibibyte}));
  return text;
}

std::optional<AdaptiveState> decode_adaptive(std::string_view text) {
  std::optional<AdaptiveState> decoded;
  static_cast<void>(kube::read_json(text, [&](const Json& json) {
    const auto batch = row_of(json["settled"], 2);
    // g++ 12 frees a nested aggregate twice if a later initializer throws.
    CpuHistory cpu{.long_run = decode_curve(json["cpuLong"]),
                   .recent = decode_curve(json["cpuRecent"])};
    AdaptiveState state{.cpu = std::move(cpu),
                        .memory = decode_days(json),
                        .target = amounts_in(json["target"]),
                        .regret = number_up_to(json["regret"], 1),
                        .last_batch = time_in(batch[0]),
                        .batch_span = span_in(batch[1]),
                        .last_oom = time_in(json["lastOom"])};
    if (json["histogram"].exists()) {
      decode_later_fields(json, state);
    } else {
      convert_from_first_release(state);
    }
    decoded = std::move(state);
  }));
  return decoded;
}

}  // namespace plumb::sizing
