#include <algorithm>
#include <utility>

#include "kube/api/checkpoint.hpp"
#include "kube/api/size_record_json.hpp"
#include "kube/api/stored_cells.hpp"

namespace plumb::kube {
namespace {

SavedHistogram decode_histogram(const Json& json) {
  SavedHistogram histogram{.reference = json["referenceTimestamp"].time(),
                           .total_weight = json["totalWeight"].number().value_or(0)};
  if (histogram.total_weight < 0) json.reject("totalWeight is negative");
  const auto weights = json["bucketWeights"].fields();
  histogram.buckets.reserve(weights.size());
  for (const auto bucket : weights) {
    const auto index = parse_integer<std::uint32_t>(bucket.key());
    if (!index || *index >= histogram_buckets) {
      json.reject(fmt::format("there is no bucket {:?}", bucket.key()));
    }
    const auto weight = bucket.integer().value_or(0);
    if (!std::in_range<std::uint32_t>(weight)) {
      json.reject(fmt::format("bucket {} has the weight {}", *index, weight));
    }
    histogram.buckets.push_back({*index, static_cast<std::uint32_t>(weight)});
  }
  std::ranges::sort(histogram.buckets);
  return histogram;
}

OomCause decode_cause(const Json& cell) {
  return cell && cell.dump() == R"("evicted")" ? OomCause::node_pressure : OomCause::kill;
}

PeakWindow decode_named_window(const Json& row) {
  const auto [pod, end, last_sample, last_oom, usage_peak, oom_peak, cause, young_since] =
      cells_of<8>(row, 6);
  return {decode_pod_id(pod),         decode_unix_time(end),     decode_unix_time(last_sample),
          decode_unix_time(last_oom), decode_amount(usage_peak), decode_amount(oom_peak),
          usage_peak.exists(),        decode_cause(cause),       decode_unix_time(young_since)};
}

/// Another program keeps the annotations when it writes the status, and they are then out of date.
bool was_written_with(const Json& annotation, const SavedHistory& history) {
  return annotation["lastUpdateTime"].time() == history.saved_at &&
         annotation["totalSamplesCount"].integer() == history.sample_count;
}

OpenWindows decode_open_windows(const Json& json) {
  OpenWindows windows{.ooms_counted_until = decode_unix_time(json["oomsCountedUntil"])};
  windows.named.reserve(json["named"].items().size());
  for (const auto row : json["named"].items()) windows.named.push_back(decode_named_window(row));
  for (const auto row : json["pooled"].items()) {
    const auto [end, peak, count] = cells_of<3>(row);
    windows.pooled.push_back(
        {decode_unix_time(end), decode_amount(peak), decode_up_to(count, 1'000'000)});
  }
  return windows;
}

SavedSafeguards decode_safeguards(const Json& json) {
  SavedSafeguards safeguards{
      .placement = static_cast<std::uint32_t>(json["placement"].integer().value_or(0))};
  if (const auto floor = json["oomFloor"]) {
    const auto [memory, since, cause] = cells_of<3>(floor, 2);
    safeguards.oom_floor = {decode_amount(memory), decode_unix_time(since), decode_cause(cause)};
  }
  for (const auto row : json["nodes"].items()) {
    const auto [cpu, memory, free_cpu, free_memory, seen] = cells_of<5>(row);
    safeguards.rooms.push_back({{decode_amount(cpu), decode_amount(memory)},
                                {decode_amount(free_cpu), decode_amount(free_memory)},
                                decode_unix_time(seen)});
  }
  return safeguards;
}

Boxed<OomStreak> decode_oom_streak(const Json& row) {
  if (!row) return {};
  const auto [raises, peak, last_raise, settings] = cells_of<4>(row);
  return Boxed{OomStreak{decode_up_to(raises, 1'000'000), decode_amount(peak),
                         decode_unix_time(last_raise),
                         static_cast<std::uint32_t>(settings.integer().value_or(0))}};
}

SavedHistory decode_history(const Json& status) {
  if (status.fields().size() == 0) return {};
  if (const auto version = status["version"].text(); version != "v3") {
    throw DecodeError{fmt::format("its version is {:?}, not \"v3\"", version)};
  }
  return {.saved_at = status["lastUpdateTime"].time(),
          .first_sample = status["firstSampleStart"].time(),
          .last_sample = status["lastSampleStart"].time(),
          .sample_count = decode_up_to(status["totalSamplesCount"], std::int64_t{1} << 60),
          .histograms = {decode_histogram(status["cpuHistogram"]),
                         decode_histogram(status["memoryHistogram"])}};
}

void decode_annotation(const Json& json, SavedHistory& history) {
  history.open_windows = decode_open_windows(json);
  if (const auto target = json["target"]) {
    const auto [group, kind, name] = cells_of<3>(target);
    history.target = {group.name(), kind.name(), name.name()};
  }
  if (const auto half_lives = json["halfLives"]) {
    const auto [cpu, memory] = cells_of<2>(half_lives);
    constexpr auto longest = Duration::max() / 1ms;
    history.half_life = {1ms * decode_up_to(cpu, longest), 1ms * decode_up_to(memory, longest)};
  }
  history.resumed = decode_unix_time(json["resumed"]);
  history.safeguards = decode_safeguards(json);
  history.oom_streak = decode_oom_streak(json["oomRaises"]);
}

void decode_decreases(const Json& json, SavedHistory& history) {
  history.evidence = decode_evidence(json["evidence"]);
  if (const auto sizes = json["sizes"])
    history.sizes = std::make_shared<const SizeRecord>(decode_size_record(sizes));
  for (const auto one : json["demand"].items()) {
    history.demand.push_back({one["container"].name(), decode_histogram(one["histogram"]),
                              decode_evidence(one["evidence"]), decode_peaks(one["p90s"]),
                              decode_peaks(one["p10s"])});
  }
}

void decode_by_size(const Json& json, SavedHistory& history) {
  history.usage_by_size = Boxed{decode_usage_by_size(json)};
}

/// Whether the annotation is in the format of this release. If not, sets the checkpoint's `defect`.
bool has_known_version(const Json& json, std::string_view annotation, Checkpoint& checkpoint) {
  const auto version = json["version"].integer();
  if (!version) json.reject("it has no version");
  if (version == 1) return true;
  checkpoint.defect =
      Name{fmt::format("its annotation {} has the version {}, not 1", annotation, *version)};
  return false;
}

/// Without its state an estimator starts again from the histograms, so damage is not reported.
void decode_estimator_state(std::string_view key, std::string_view text, Checkpoint& checkpoint) {
  auto& history = checkpoint.history;
  static_cast<void>(read_json(text, [&](const Json& json) {
    if (!has_known_version(json, key, checkpoint)) return;
    const auto [saved_at, samples] = cells_of<2>(json["saved"]);
    if (decode_unix_time(saved_at) != history.saved_at || samples.integer() != history.sample_count)
      return;
    history.estimator_state = Boxed{EstimatorState{
        Name{key.substr(EstimatorState::annotation_prefix.size())}, std::string{text}}};
  }));
}

/// A damaged annotation loses only its own content. The histograms are still used.
void decode_annotations(const Json& annotations, Checkpoint& checkpoint) {
  constexpr std::array decoders{std::pair{open_windows_annotation, &decode_annotation},
                                std::pair{decreases_annotation, &decode_decreases},
                                std::pair{usage_by_size_annotation, &decode_by_size}};
  for (const auto& [key, decode] : decoders) {
    const auto text = annotations[key].text();
    const auto read = [&](const Json& json) {
      if (has_known_version(json, key, checkpoint) && was_written_with(json, checkpoint.history))
        decode(json, checkpoint.history);
    };
    if (!text.empty() && !read_json(text, read)) checkpoint.damaged_annotation = key;
  }
  for (const auto annotation : annotations.fields()) {
    const auto key = annotation.key();
    if (key.starts_with(EstimatorState::annotation_prefix) &&
        std::ranges::count(decoders, key, [](const auto& one) { return one.first; }) == 0) {
      decode_estimator_state(key, annotation.text(), checkpoint);
    }
  }
}

}  // namespace

Checkpoint decode_checkpoint(const Json& object) {
  const auto annotations = object["metadata"]["annotations"];
  Checkpoint checkpoint{.meta = decode_metadata(object["metadata"]),
                        .vpa = object["spec"]["vpaObjectName"].name(),
                        .container = object["spec"]["containerName"].name(),
                        .has_annotations = annotations.exists()};
  try {
    checkpoint.history = decode_history(object["status"]);
    decode_annotations(annotations, checkpoint);
  } catch (const DecodeError& error) {
    checkpoint.defect = Name{error.what()};
  }
  // Without its annotations, it is not even known which workload the rest is about.
  if (!checkpoint.defect.empty()) checkpoint.history = {};
  return checkpoint;
}

}  // namespace plumb::kube
