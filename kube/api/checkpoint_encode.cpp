#include "kube/api/checkpoint.hpp"
#include "kube/api/encode.hpp"

namespace plumb::kube {
namespace {

nlohmann::json encode_histogram(const SavedHistogram& histogram) {
  nlohmann::json json{{"referenceTimestamp", time_or_null(histogram.reference)}};
  if (histogram.total_weight != 0) json["totalWeight"] = histogram.total_weight;
  for (const auto& [index, weight] : histogram.buckets) {
    json["bucketWeights"][std::to_string(index)] = weight;
  }
  return json;
}

nlohmann::json encode_history(const SavedHistory& history) {
  nlohmann::json json{{"version", "v3"},
                      {"lastUpdateTime", time_or_null(history.saved_at)},
                      {"firstSampleStart", time_or_null(history.first_sample)},
                      {"lastSampleStart", time_or_null(history.last_sample)}};
  json["cpuHistogram"] = encode_histogram(history.histograms.cpu);
  json["memoryHistogram"] = encode_histogram(history.histograms.memory);
  if (history.sample_count != 0) json["totalSamplesCount"] = history.sample_count;
  return json;
}

std::int64_t unix_seconds(Time time) { return time.time_since_epoch() / 1s; }

void encode_safeguards(const SavedSafeguards& safeguards, nlohmann::json& json) {
  if (const auto& floor = safeguards.oom_floor) {
    json["oomFloor"] = nlohmann::json::array({floor->memory.value, unix_seconds(floor->since)});
  }
  for (const auto& [allocatable, free, seen] : safeguards.rooms) {
    json["placement"] = safeguards.placement;
    json["nodes"].push_back(
        nlohmann::json::array({allocatable.cpu.value, allocatable.memory.value, free.cpu.value,
                               free.memory.value, unix_seconds(seen)}));
  }
}

std::string encode_open_windows(const SavedHistory& history) {
  const auto& windows = history.open_windows.value();
  nlohmann::json json{{"version", 1},
                      {"lastUpdateTime", time_or_null(history.saved_at)},
                      {"totalSamplesCount", history.sample_count},
                      {"oomsCountedUntil", unix_seconds(windows.ooms_counted_until)}};
  for (const auto& window : windows.named) {
    json["named"].push_back(nlohmann::json::array(
        {fmt::format("{:x}", static_cast<std::uint64_t>(window.pod)), unix_seconds(window.end),
         unix_seconds(window.last_sample), unix_seconds(window.last_oom),
         window.is_open ? nlohmann::json(window.usage_peak.value) : nlohmann::json(),
         window.oom_peak.value}));
  }
  for (const auto& [end, peak, count] : windows.pooled) {
    json["pooled"].push_back(nlohmann::json::array({unix_seconds(end), peak.value, count}));
  }
  encode_safeguards(history.safeguards, json);
  return to_text(json);
}

}  // namespace

ObjectKey checkpoint_key(const ObjectKey& vpa, const Name& container, bool is_taken) {
  constexpr std::size_t longest_name = 253;
  const auto usual = fmt::format("{}-{}", vpa.name, container);
  if (!is_taken && usual.size() <= longest_name) return {vpa.ns, Name{usual}};
  const auto hash = stable_hash(fmt::format("{}/{}", vpa.name, container));
  return {vpa.ns, name_with_suffix(usual, fmt::format("-{:016x}", hash))};
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  auto object = new_object(kinds::checkpoint, checkpoint.meta.key);
  if (checkpoint.history.open_windows) {
    object["metadata"]["annotations"][std::string{open_windows_annotation}] =
        encode_open_windows(checkpoint.history);
  }
  object["spec"] = {{"vpaObjectName", checkpoint.vpa.view()},
                    {"containerName", checkpoint.container.view()}};
  object["status"] = encode_history(checkpoint.history);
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
  add("/metadata/resourceVersion", stored.meta.version);
  if (checkpoint.history.open_windows) {
    if (!stored.has_annotations) add("/metadata/annotations", nlohmann::json::object());
    const auto path = nlohmann::json::json_pointer{"/metadata/annotations"} /
                      std::string{open_windows_annotation};
    add(path.to_string(), encode_open_windows(checkpoint.history));
  }
  add("/status", encode_history(checkpoint.history));
  return to_text(patch);
}

}  // namespace plumb::kube
