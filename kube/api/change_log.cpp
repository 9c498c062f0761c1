#include "kube/api/change_log.hpp"

#include <ranges>
#include <span>

#include "kube/api/size_record_json.hpp"
#include "kube/api/stored_cells.hpp"

namespace plumb::kube {
namespace {

constexpr auto cause_names =
    std::to_array<std::string_view>({"Usage", "OomKill", "Rollback", "Rescue", "Template", "Pin",
                                     "Undo", "ClusterSize", "Hpa", "NoNodeFound"});
constexpr auto trial_names =
    std::to_array<std::string_view>({"", "Running", "Passed", "Failed", "Withdrawn"});

template <class Enum>
Enum decode_named(const Json& cell, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, cell.text());
  if (found == names.end()) cell.reject("an unknown name");
  return static_cast<Enum>(found - names.begin());
}

std::string encode_change(const SizeChange& change) {
  return to_text(nlohmann::json::array(
      {change.number, unix_seconds(change.at), encode_sizes(change.before),
       encode_sizes(change.after), name_of(change.cause), name_of(change.trial), change.detail}));
}

SizeChange decode_change(const Json& row) {
  const auto [number, at, before, after, cause, trial, detail] = cells_of<7>(row);
  return {decode_up_to(number, std::int64_t{1} << 40),
          decode_unix_time(at),
          decode_sizes(before),
          decode_sizes(after),
          decode_named<SizeChange::Cause>(cause, cause_names),
          decode_named<SizeChange::Trial>(trial, trial_names),
          detail.str()};
}

}  // namespace

std::string_view name_of(SizeChange::Cause cause) {
  return cause_names.at(static_cast<std::size_t>(cause));
}

std::string_view name_of(SizeChange::Trial trial) {
  return trial_names.at(static_cast<std::size_t>(trial));
}

ChangeLog::ChangeLog(const std::vector<SizeChange>& changes) {
  constexpr std::size_t most_bytes = 32 << 10;
  std::vector<std::string> rows;
  std::size_t bytes = 0;
  for (const auto& change : std::views::reverse(changes)) {
    auto row = encode_change(change);
    bytes += row.size() + 1;
    if (rows.size() == most_changes || (bytes > most_bytes && !rows.empty())) break;
    rows.push_back(std::move(row));
  }
  if (!rows.empty()) json_ = Name{fmt::format("[{}]", fmt::join(rows.rbegin(), rows.rend(), ","))};
}

ChangeLog ChangeLog::from_stored(std::string_view json) {
  ChangeLog log;
  log.json_ = Name{json};
  return log;
}

std::vector<SizeChange> ChangeLog::changes() const {
  std::vector<SizeChange> all;
  if (empty()) return all;
  static_cast<void>(read_json(stored(), [&](const Json& rows) {
    for (const auto row : rows.items()) {
      if (auto change = decode(row.dump(), decode_change)) all.push_back(std::move(*change));
    }
  }));
  return all;
}

}  // namespace plumb::kube
