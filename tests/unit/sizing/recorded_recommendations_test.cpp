#include <gmock/gmock.h>

#include "kube/api/vpa_status_patch.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using nlohmann::json;

void apply_recorded_flag(RecommenderRules& rules, const std::string& flag,
                         const std::string& text) {
  const std::map<std::string, std::variant<double*, Duration*, Amount*>> settings{
      {"oom-bump-up-ratio", &rules.history.oom_bump_ratio},
      {"oom-min-bump-up-bytes", &rules.history.oom_min_bump_bytes},
      {"pod-recommendation-min-cpu-millicores", &rules.pod_min_millicores},
      {"pod-recommendation-min-memory-mb", &rules.pod_min_mebibytes},
      {"cpu-histogram-decay-half-life", &rules.history.half_life.cpu},
      {"memory-histogram-decay-half-life", &rules.history.half_life.memory},
      {"memory-aggregation-interval", &rules.history.memory_window},
      {"confidence-interval-cpu", &rules.confidence_interval.cpu},
      {"confidence-interval-memory", &rules.confidence_interval.memory},
      {"recommendation-lower-bound-cpu-percentile", &rules.lower_percentile.cpu},
      {"recommendation-upper-bound-memory-percentile", &rules.upper_percentile.memory},
      {"round-cpu-millicores", &rules.round_up_to.cpu},
      {"round-memory-bytes", &rules.round_up_to.memory},
      {"recommendation-margin-fraction", &rules.margin},
      {"target-cpu-percentile", &rules.target_percentile.cpu},
      {"target-memory-percentile", &rules.target_percentile.memory}};
  const auto setting = settings.at(flag);
  if (const auto* const real = std::get_if<double*>(&setting)) {
    **real = std::stod(text);
  } else if (const auto* const span = std::get_if<Duration*>(&setting)) {
    **span = objects::must(kube::parse_duration(text));
  } else {
    *std::get<Amount*>(setting) = {std::stoll(text)};
  }
}

void set_up_recorded(objects::HistoryCase& run, const json& recorded) {
  for (const auto& [flag, text] : recorded.at("flags").items()) {
    apply_recorded_flag(run.rules, flag, text.get<std::string>());
  }
  json vpa;
  vpa["spec"]["resourcePolicy"] = recorded.value("resourcePolicy", json{});
  run.vpa.spec = objects::must(kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, vpa.dump()))->spec;
  const auto checkpoints = recorded.value("checkpoints", json::object());
  for (const auto& [name, status] : checkpoints.items()) {
    run.store(json{{"spec", {{"containerName", name}}}, {"status", status}}.dump());
  }
  for (const auto& container : recorded.at("containers")) {
    run.run(container.at("pod").get<std::string>(), container.at("name").get<std::string>());
  }
  EXPECT_THAT(run.observe().rejected, testing::IsEmpty());
}

/// False once the container's samples have run out.
bool play_recorded_sample(objects::HistoryCase& run, const json& container, std::size_t i) {
  if (i >= container.at("cpuMillicores").size()) return false;
  const auto whole = [](const json& number) { return number.get<std::int64_t>(); };
  const auto pod = kube::pod_id(container.at("pod").get<std::string>());
  const Name name{container.at("name").get<std::string>()};
  const Time at{1s * (whole(container.at("start")) +
                      static_cast<std::int64_t>(i) * whole(container.at("stepSeconds")))};
  run.now = std::max(run.now, at);
  run.add({pod,
           name,
           at,
           {Amount{whole(container.at("cpuMillicores").at(i))},
            Amount{whole(container.at("memoryBytes").at(i))}}});
  for (const auto& oom : container.value("ooms", json::array())) {
    if (oom.at("afterSample") != i) continue;
    run.observe({{pod, name, Time{1s * whole(oom.at("time"))}, {whole(oom.at("requestBytes"))}}});
  }
  return true;
}

void play_recorded(objects::HistoryCase& run, const json& containers) {
  bool has_more = true;
  for (std::size_t i = 0; std::exchange(has_more, false); ++i) {
    for (const auto& container : containers) has_more |= play_recorded_sample(run, container, i);
  }
}

void expect_recorded_histogram(const json& saved, const json& expected) {
  EXPECT_EQ(saved.at("referenceTimestamp"), expected.at("referenceTimestamp"));
  const double total = expected.value("totalWeight", 0.0);
  EXPECT_NEAR(saved.value("totalWeight", 0.0), total, total * 1e-9);
  const auto ours = saved.value("bucketWeights", json::object());
  const auto theirs = expected.value("bucketWeights", json::object());
  for (std::size_t bucket = 0; bucket < kube::histogram_buckets; ++bucket) {
    const auto key = std::to_string(bucket);
    EXPECT_NEAR(ours.value(key, 0), theirs.value(key, 0), 1) << "bucket " << key;
  }
}

void expect_recorded_checkpoint(const objects::HistoryCase& run, const std::string& name,
                                const json& expected) {
  const auto text = objects::checkpoint_text(Name{name}, run.container(name).save(run.now));
  const auto saved = json::parse(text).at("status");
  for (const auto* field :
       {"version", "firstSampleStart", "lastSampleStart", "totalSamplesCount"}) {
    EXPECT_EQ(saved.value(field, json{}), expected.value(field, json{})) << name << " " << field;
  }
  for (const auto* field : {"cpuHistogram", "memoryHistogram"}) {
    SCOPED_TRACE(name + " " + field);
    expect_recorded_histogram(saved.at(field), expected.at(field));
  }
}

TEST(RecordedRecommendations, AreReproducedExactlyAndSoAreTheirCheckpoints) {
  const auto cases = objects::recorded_cases("recommendations.jsonl");
  ASSERT_EQ(cases.size(), 76);
  for (const auto& recorded : cases) {
    SCOPED_TRACE(recorded.at("name").get<std::string>());
    objects::HistoryCase run;
    set_up_recorded(run, recorded);
    play_recorded(run, recorded.at("containers"));

    const auto& expected = recorded.at("expected");
    auto status = json::object();
    status.merge_patch(json::parse(kube::encode_status_patch(
        run.vpa, {.recommendation = run.recommender->recommend().recommendation})));
    EXPECT_EQ(status["status"]["recommendation"].dump(), expected.at("recommendation").dump());
    for (const auto& [name, checkpoint] : expected.at("checkpoints").items()) {
      expect_recorded_checkpoint(run, name, checkpoint);
    }
  }
}

}  // namespace
}  // namespace plumb::sizing
