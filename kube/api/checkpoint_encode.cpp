#include <cmath>

#include <fmt/compile.h>

#include "kube/api/checkpoint.hpp"
#include "kube/api/encode.hpp"
#include "kube/api/size_record_json.hpp"
#include "kube/api/stored_cells.hpp"

namespace plumb::kube {
namespace {

std::string time_text(const std::optional<Time>& time) {
  return time ? fmt::format(R"("{}")", format_time(*time)) : "null";
}

// These are written as text, because a tree of buckets costs more than the rest of a save.
std::string encode_histogram(const SavedHistogram& histogram) {
  auto json = fmt::format(R"({{"referenceTimestamp":{})", time_text(histogram.reference));
  const auto out = std::back_inserter(json);
  if (const double total = histogram.total_weight; total != 0 && std::isfinite(total)) {
    fmt::format_to(out, R"(,"totalWeight":{})", total);
  }
  std::string_view before = R"(,"bucketWeights":{)";
  for (const auto& [index, weight] : histogram.buckets) {
    fmt::format_to(out, FMT_COMPILE(R"({}"{}":{})"), std::exchange(before, ","), index, weight);
  }
  return json + (histogram.buckets.empty() ? "}" : "}}");
}

std::string encode_history(const SavedHistory& history) {
  const auto count = history.sample_count;
  return fmt::format(
      R"({{"version":"v3","lastUpdateTime":{},"firstSampleStart":{},"lastSampleStart":{},)"
      R"("cpuHistogram":{},"memoryHistogram":{}{}}})",
      time_text(history.saved_at), time_text(history.first_sample), time_text(history.last_sample),
      encode_histogram(history.histograms.cpu), encode_histogram(history.histograms.memory),
      count == 0 ? "" : fmt::format(R"(,"totalSamplesCount":{})", count));
}

void append_cause(OomCause cause, nlohmann::json& row) {
  if (cause == OomCause::node_pressure) row.push_back("evicted");
}

void encode_safeguards(const SavedSafeguards& safeguards, nlohmann::json& json) {
  if (const auto& floor = safeguards.oom_floor) {
    json["oomFloor"] = nlohmann::json::array({floor->memory.value, unix_seconds(floor->since)});
    append_cause(floor->cause, json["oomFloor"]);
  }
  for (const auto& [allocatable, free, seen] : safeguards.rooms) {
    json["placement"] = safeguards.placement;
    json["nodes"].push_back(
        nlohmann::json::array({allocatable.cpu.value, allocatable.memory.value, free.cpu.value,
                               free.memory.value, unix_seconds(seen)}));
  }
}

nlohmann::json new_annotation(const SavedHistory& history) {
  return {{"version", 1},
          {"lastUpdateTime", time_or_null(history.saved_at)},
          {"totalSamplesCount", history.sample_count}};
}

std::string encode_open_windows(const SavedHistory& history) {
  const auto& windows = history.open_windows.value();
  auto json = new_annotation(history);
  json["oomsCountedUntil"] = unix_seconds(windows.ooms_counted_until);
  for (const auto& window : windows.named) {
    json["named"].push_back(nlohmann::json::array(
        {encode_pod_id(window.pod), unix_seconds(window.end), unix_seconds(window.last_sample),
         unix_seconds(window.last_oom),
         window.is_open ? nlohmann::json(window.usage_peak.value) : nlohmann::json(),
         window.oom_peak.value}));
    append_cause(window.oom_cause, json["named"].back());
    constexpr std::size_t young_since_cell = 7;
    if (window.is_young())
      json["named"].back()[young_since_cell] = unix_seconds(window.young_since);
  }
  for (const auto& [end, peak, count] : windows.pooled) {
    json["pooled"].push_back(nlohmann::json::array({unix_seconds(end), peak.value, count}));
  }
  if (const auto& target = history.target) {
    json["target"] =
        nlohmann::json::array({target->group.view(), target->kind.view(), target->name.view()});
  }
  if (const auto& half_life = history.half_life; half_life.cpu > 0s)
    json["halfLives"] = nlohmann::json::array({half_life.cpu / 1ms, half_life.memory / 1ms});
  if (history.resumed != Time{}) json["resumed"] = unix_seconds(history.resumed);
  encode_safeguards(history.safeguards, json);
  if (const auto& streak = history.oom_streak) {
    json["oomRaises"] = nlohmann::json::array(
        {streak->raises, streak->peak.value, unix_seconds(streak->last_raise), streak->settings});
  }
  return to_text(json);
}

nlohmann::json encode_demand(const SavedDemand& demand) {
  return {{"container", demand.container.view()},
          {"histogram", nlohmann::json::parse(encode_histogram(demand.histogram))},
          {"evidence", encode_evidence(demand.evidence)},
          {"p90s", encode_peaks(demand.highest_p90s)},
          {"p10s", encode_peaks(demand.highest_p10s)}};
}

std::vector<std::pair<std::string, std::string>> annotations_of(const SavedHistory& history) {
  std::vector<std::pair<std::string, std::string>> all;
  if (history.open_windows) all.emplace_back(open_windows_annotation, encode_open_windows(history));
  if (const auto& state = history.estimator_state)
    all.emplace_back(state->annotation(), state->text);
  if (history.evidence) {
    auto json = new_annotation(history);
    json["evidence"] = encode_evidence(*history.evidence);
    if (history.sizes) json["sizes"] = encode_size_record(*history.sizes);
    for (const auto& one : history.demand) json["demand"].push_back(encode_demand(one));
    all.emplace_back(decreases_annotation, to_text(json));
  }
  if (history.usage_by_size) {
    auto json = new_annotation(history);
    json.update(encode_usage_by_size(*history.usage_by_size));
    all.emplace_back(usage_by_size_annotation, to_text(json));
  }
  return all;
}

}  // namespace

ObjectKey checkpoint_key(const ObjectKey& vpa, const Name& container, bool is_taken) {
  const auto usual = fmt::format("{}-{}", vpa.name, container);
  if (!is_taken && usual.size() <= longest_name) return {vpa.ns, Name{usual}};
  const auto hash = stable_hash(fmt::format("{}/{}", vpa.name, container));
  return {vpa.ns, name_with_suffix(usual, fmt::format("-{:016x}", hash))};
}

void set_estimator_state(SavedHistory& history, const Name& estimator, std::string_view object) {
  history.estimator_state =
      Boxed{EstimatorState{estimator, fmt::format(R"({{"version":1,"saved":[{},{}],{})",
                                                  unix_seconds(history.saved_at.value_or(Time{})),
                                                  history.sample_count, object.substr(1))}};
}

Checkpoint copy_without_vpa(const Checkpoint& checkpoint) {
  const auto& meta = checkpoint.meta;
  const auto hash = stable_hash(fmt::format("{}/{}", meta.uid, meta.version));
  Checkpoint copy{.meta = {.key = {meta.key.ns, name_with_suffix(meta.key.name.view(),
                                                                 fmt::format("-{:016x}", hash))}},
                  .container = checkpoint.container,
                  .history = checkpoint.history};
  // The target is written with the open windows.
  auto& history = copy.history;
  if (!history.open_windows)
    history.open_windows = {.ooms_counted_until = history.saved_at.value_or(Time{})};
  return copy;
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  auto object = new_object(kinds::checkpoint, checkpoint.meta.key);
  for (auto& [key, value] : annotations_of(checkpoint.history))
    object["metadata"]["annotations"][key] = std::move(value);
  object["spec"] = {{"vpaObjectName", checkpoint.vpa.view()},
                    {"containerName", checkpoint.container.view()}};
  object["status"] = nlohmann::json::parse(encode_history(checkpoint.history));
  return to_text(object);
}

std::string encode_checkpoint_patch(const Checkpoint& checkpoint, const Checkpoint& stored) {
  auto patch = nlohmann::json::array();
  const auto add = [&](const std::string& path, nlohmann::json value) {
    auto& operation = patch.emplace_back();
    operation["op"] = "add";
    operation["path"] = path;
    operation["value"] = std::move(value);
  };
  const auto path_of = [](const std::string& annotation) {
    return (nlohmann::json::json_pointer{"/metadata/annotations"} / annotation).to_string();
  };
  add("/metadata/resourceVersion", stored.meta.version);
  auto annotations = annotations_of(checkpoint.history);
  if (!stored.has_annotations && !annotations.empty())
    add("/metadata/annotations", nlohmann::json::object());
  for (auto& [key, value] : annotations) add(path_of(key), std::move(value));
  const auto remove = [&](const std::string& annotation) {
    // Adding it before removing it makes a stale patch fail as a conflict, not as a missing path.
    add(path_of(annotation), "");
    patch.push_back({{"op", "remove"}, {"path", path_of(annotation)}});
  };
  const auto& state = checkpoint.history.estimator_state;
  if (const auto& old = stored.history.estimator_state;
      old && (!state || state->estimator != old->estimator)) {
    remove(old->annotation());
  }
  if (stored.history.usage_by_size && !checkpoint.history.usage_by_size)
    remove(std::string{usage_by_size_annotation});
  auto text = to_text(patch);
  text.back() = ',';
  return fmt::format(R"({}{{"op":"add","path":"/status","value":{}}}])", text,
                     encode_history(checkpoint.history));
}

}  // namespace plumb::kube
