#include "kube/api/size_record_json.hpp"

#include "kube/api/stored_cells.hpp"

namespace plumb::kube {
namespace {

using Tree = nlohmann::json;

constexpr std::int64_t largest_count = std::int64_t{1} << 40;

Tree allocations_row(const Allocations& size) {
  auto row = Tree::array();
  for (const auto field : size_fields) row.push_back(std::max(field(size), Amount{}).value);
  return row;
}

Allocations decode_allocations(const Json& row) {
  const auto [cpu, cpu_limit, memory, memory_limit] = cells_of<4>(row);
  return {{decode_amount(cpu), decode_amount(cpu_limit)},
          {decode_amount(memory), decode_amount(memory_limit)}};
}

void put_sizes(Tree& json, const char* field, const Sizes& sizes) {
  if (!sizes.empty()) json[field] = encode_sizes(sizes);
}

void put_time(Tree& json, const char* field, Time time) {
  if (time != Time{}) json[field] = unix_seconds(time);
}

/// Sums of a few of these cannot overflow.
Duration decode_milliseconds(const Json& json) {
  constexpr std::int64_t longest = Duration::max() / 8 / 1ms;
  return 1ms * std::min(decode_up_to(json, std::numeric_limits<std::int64_t>::max()), longest);
}

Tree trouble_row(const Trouble& trouble) {
  return Tree::array({trouble.pod_time / 1ms, trouble.restarts, trouble.unready / 1ms,
                      trouble.outages, trouble.readings, trouble.pinned});
}

Trouble decode_trouble(const Json& row) {
  const auto [pod_time, restarts, unready, outages, readings, pinned] = cells_of<6>(row, 0);
  const auto count = [](const Json& cell) { return decode_up_to(cell, largest_count); };
  return {decode_milliseconds(pod_time),
          count(restarts),
          decode_milliseconds(unready),
          count(outages),
          count(readings),
          count(pinned)};
}

Tree encode_trial(const Trial& trial) {
  Tree json{{"began", unix_seconds(trial.began)},
            {"lasts", trial.lasts / 1ms},
            {"places", trial.places},
            {"passed", trial.passed / 1ms},
            {"countedUntil", unix_seconds(trial.counted_until)},
            {"startup", trial.startup / 1ms},
            {"tried", trouble_row(trial.tried)},
            {"control", trouble_row(trial.control)},
            {"reached", trial.has_reached_a_pod}};
  put_sizes(json, "size", trial.size);
  for (const auto& [pod, count] : trial.restart_counts)
    json["restarts"].push_back(Tree::array({encode_pod_id(pod), count}));
  return json;
}

Trial decode_trial(const Json& json) {
  Trial trial{.size = decode_sizes(json["size"]),
              .began = decode_unix_time(json["began"]),
              .lasts = decode_milliseconds(json["lasts"]),
              .places = decode_up_to(json["places"], largest_count),
              .passed = decode_milliseconds(json["passed"]),
              .counted_until = decode_unix_time(json["countedUntil"]),
              .startup = decode_milliseconds(json["startup"]),
              .tried = decode_trouble(json["tried"]),
              .control = decode_trouble(json["control"]),
              .has_reached_a_pod = json["reached"].flag()};
  for (const auto row : json["restarts"].items()) {
    const auto [pod, count] = cells_of<2>(row);
    trial.restart_counts.emplace_back(decode_pod_id(pod), decode_up_to(count, largest_count));
  }
  return trial;
}

void put_pod_floors(Tree& json, const char* field, const std::vector<PodFloor>& floors) {
  for (const auto& [slot, container, size, at, rescues] : floors) {
    auto row = Tree::array(
        {encode_pod_id(slot), container.view(), allocations_row(size), unix_seconds(at)});
    for (const auto time : rescues) row[4].push_back(unix_seconds(time));
    json[field].push_back(std::move(row));
  }
}

std::vector<PodFloor> decode_pod_floors(const Json& json) {
  std::vector<PodFloor> floors;
  for (const auto row : json.items()) {
    const auto [slot, container, size, at, rescues] = cells_of<5>(row, 4);
    floors.push_back(
        {decode_pod_id(slot), container.name(), decode_allocations(size), decode_unix_time(at)});
    for (const auto time : rescues.items()) floors.back().rescues.push_back(decode_unix_time(time));
  }
  std::ranges::stable_sort(floors, {}, &PodFloor::slot);
  return floors;
}

}  // namespace

Tree encode_sizes(const Sizes& sizes) {
  auto json = Tree::object();
  for (const auto& [container, size] : sizes) json[container.str()] = allocations_row(size);
  return json;
}

Sizes decode_sizes(const Json& json) {
  Sizes sizes;
  for (const auto one : json.fields()) sizes[Name{one.key()}] = decode_allocations(one);
  return sizes;
}

Tree encode_peaks(const DailyPeaks& peaks) {
  auto json = Tree::array();
  for (const auto& [at, amount] : peaks)
    json.push_back(Tree::array({unix_seconds(at), amount.value}));
  return json;
}

DailyPeaks decode_peaks(const Json& json) {
  DailyPeaks peaks;
  for (const auto row : json.items()) {
    const auto [at, amount] = cells_of<2>(row);
    peaks.push_back({decode_unix_time(at), decode_amount(amount)});
  }
  return peaks;
}

Tree encode_evidence(const Evidence& evidence) {
  Tree json{{"watched", evidence.watched / 1ms}};
  put_time(json, "first", evidence.first);
  put_time(json, "last", evidence.last);
  if (evidence.runs > 0)
    json["runs"] = Tree::array({evidence.runs, unix_seconds(evidence.last_run)});
  if (!evidence.peaks.empty()) json["peaks"] = encode_peaks(evidence.peaks);
  return json;
}

Evidence decode_evidence(const Json& json) {
  const auto [runs, last_run] = cells_of<2>(json["runs"], 0);
  return {decode_milliseconds(json["watched"]), decode_unix_time(json["first"]),
          decode_unix_time(json["last"]),       decode_up_to(runs, largest_count),
          decode_unix_time(last_run),           decode_peaks(json["peaks"])};
}

Tree encode_rollback(const Rollback& rollback) {
  Tree json{{"at", unix_seconds(rollback.at)},
            {"reason", rollback.reason.view()},
            {"evidence", rollback.evidence.view()}};
  put_sizes(json, "floor", rollback.floor);
  put_sizes(json, "tried", rollback.tried);
  put_time(json, "triedSince", rollback.tried_since);
  return json;
}

Rollback decode_rollback(const Json& json) {
  return {decode_sizes(json["floor"]), decode_unix_time(json["at"]),
          decode_sizes(json["tried"]), decode_unix_time(json["triedSince"]),
          json["reason"].name(),       json["evidence"].name()};
}

Tree encode_size_record(const SizeRecord& record) {
  Tree json{{"revision", record.revision},
            {"writer", record.writer.time_since_epoch() / 1ms},
            {"images", record.images},
            {"days", Tree::array({unix_seconds(record.day_began), trouble_row(record.today),
                                  trouble_row(record.yesterday)})}};
  put_sizes(json, "template", record.stated);
  put_sizes(json, "proven", record.proven);
  put_sizes(json, "earlier", record.earlier);
  put_time(json, "passedAt", record.passed_at);
  put_time(json, "rolledOutAt", record.rolled_out_at);
  if (record.trial) json["trial"] = encode_trial(*record.trial);
  if (record.last_trial_ended != Time{}) {
    json["lastTrial"] =
        Tree::array({unix_seconds(record.last_trial_ended), record.last_trial_failed});
  }
  if (record.rollback) json["rollback"] = encode_rollback(*record.rollback);
  put_time(json, "rolledBackAt", record.rolled_back_at);
  for (const auto& [container, size, at, came_during_pin] : record.increases) {
    json["increases"].push_back(
        Tree::array({container.view(), allocations_row(size), unix_seconds(at), came_during_pin}));
  }
  put_sizes(json, "killedAt", record.killed_at);
  put_pod_floors(json, "busy", record.busy_pods);
  put_sizes(json, "commonUse", record.common_use);
  put_pod_floors(json, "rescued", record.rescued_pods);
  if (!record.changes.empty()) json["changes"] = Tree::parse(record.changes.stored());
  put_sizes(json, "reached", record.reached);
  put_time(json, "reachedAt", record.reached_at);
  return json;
}

SizeRecord decode_size_record(const Json& json) {
  const auto [day_began, today, yesterday] = cells_of<3>(json["days"], 0);
  const auto [trial_ended, trial_failed] = cells_of<2>(json["lastTrial"], 0);
  SizeRecord record{.revision = decode_up_to(json["revision"], largest_count),
                    .writer = Time{1ms * decode_up_to(json["writer"], Duration::max() / 1ms)},
                    .stated = decode_sizes(json["template"]),
                    .images = static_cast<std::uint32_t>(json["images"].integer().value_or(0)),
                    .proven = decode_sizes(json["proven"]),
                    .earlier = decode_sizes(json["earlier"]),
                    .passed_at = decode_unix_time(json["passedAt"]),
                    .rolled_out_at = decode_unix_time(json["rolledOutAt"]),
                    .last_trial_ended = decode_unix_time(trial_ended),
                    .last_trial_failed = trial_failed.flag(),
                    .rolled_back_at = decode_unix_time(json["rolledBackAt"]),
                    .killed_at = decode_sizes(json["killedAt"]),
                    .busy_pods = decode_pod_floors(json["busy"]),
                    .common_use = decode_sizes(json["commonUse"]),
                    .rescued_pods = decode_pod_floors(json["rescued"]),
                    .today = decode_trouble(today),
                    .yesterday = decode_trouble(yesterday),
                    .day_began = decode_unix_time(day_began),
                    .reached = decode_sizes(json["reached"]),
                    .reached_at = decode_unix_time(json["reachedAt"])};
  if (const auto changes = json["changes"]; changes.items().size() > 0)
    record.changes = ChangeLog::from_stored(changes.dump());
  if (const auto trial = json["trial"]) record.trial = Boxed{decode_trial(trial)};
  if (const auto rollback = json["rollback"]) record.rollback = Boxed{decode_rollback(rollback)};
  for (const auto row : json["increases"].items()) {
    const auto [container, size, at, came_during_pin] = cells_of<4>(row, 3);
    record.increases.push_back(
        {container.name(), decode_allocations(size), decode_unix_time(at), came_during_pin.flag()});
  }
  return record;
}

}  // namespace plumb::kube
