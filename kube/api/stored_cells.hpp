#pragma once

#include <limits>

#include "kube/api/pod_id.hpp"
#include "kube/base/json.hpp"

// The values in a checkpoint's annotations. The readers throw `DecodeError`.
namespace plumb::kube {

inline std::int64_t unix_seconds(Time time) { return time.time_since_epoch() / 1s; }

inline std::string encode_pod_id(PodId pod) {
  return fmt::format("{:x}", static_cast<std::uint64_t>(pod));
}

inline PodId decode_pod_id(const Json& json) {
  const auto id = parse_integer<std::uint64_t>(json.text(), 16);
  if (!id) json.reject("a pod is not hexadecimal");
  return PodId{*id};
}

inline std::int64_t decode_up_to(const Json& json, std::int64_t most) {
  const auto value = json.integer().value_or(0);
  if (value < 0 || value > most) json.reject("out of range");
  return value;
}

inline Time decode_unix_time(const Json& json) {
  return Time{std::chrono::seconds{decode_up_to(json, 7'000'000'000)}};
}

/// A virtual node may claim to have any amount.
inline Amount decode_amount(const Json& json) {
  constexpr std::int64_t largest = 1'000'000'000'000'000;
  return {std::min(decode_up_to(json, std::numeric_limits<std::int64_t>::max()), largest)};
}

/// The first `N` cells of a row, of which it must have `least`. Later ones are left for later
/// releases.
template <std::size_t N>
std::array<Json, N> cells_of(const Json& row, std::size_t least = N) {
  if (row.items().size() < least) row.reject("a row is too short");
  std::array<Json, N> cells;
  auto next = cells.begin();
  for (const auto cell : row.items()) {
    if (next == cells.end()) break;
    *next++ = cell;
  }
  return cells;
}

}  // namespace plumb::kube
