#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "kube/api/vpa_status_patch.hpp"
#include "kube/api/webhook_configuration.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using nlohmann::json;
using objects::must;

/// 2026-01-01T00:00:00Z
constexpr Time encoding_time{1'767'225'600s};

CheckpointPtr checkpoint_of(const json& object) {
  return must(parse_as<CheckpointPtr>(kinds::checkpoint, object.dump()));
}

TEST(Checkpoints, AreRejectedWholeWithTheReason) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {R"({"version":"v2"})", R"(its version is "v2")"},
      {R"({"cpuHistogram":{"totalWeight":-1}})", "cpuHistogram: totalWeight is negative"},
      {R"({"memoryHistogram":{"bucketWeights":{"176":1}}})", R"(there is no bucket "176")"},
      {R"({"memoryHistogram":{"bucketWeights":{"-1":1}}})", R"(there is no bucket "-1")"},
      {R"({"cpuHistogram":{"bucketWeights":{"1":4294967296}}})", "bucket 1 has the weight"},
      {R"({"totalSamplesCount":-1})", "totalSamplesCount: out of range"},
      {R"({"lastSampleStart":"yesterday"})", "lastSampleStart"}};
  for (const auto& [damage, reason] : cases) {
    auto object = R"({"spec":{"vpaObjectName":"web"},
                      "status":{"version":"v3","totalSamplesCount":5}})"_json;
    object["status"].merge_patch(json::parse(damage));
    const auto checkpoint = checkpoint_of(object);
    EXPECT_THAT(checkpoint->defect.str(), testing::HasSubstr(std::string{reason}));
    EXPECT_EQ(checkpoint->vpa, "web");
    EXPECT_EQ(checkpoint->history, SavedHistory{});
  }
}

TEST(Checkpoints, GetAHashedNameOnlyIfTheUsualOneIsTakenOrTooLong) {
  const auto name = [](std::string_view vpa, std::string_view container, bool is_taken) {
    return checkpoint_key({Name{"shop"}, Name{vpa}}, Name{container}, is_taken).name.str();
  };
  EXPECT_EQ(name("a-b", "c", false), "a-b-c");
  EXPECT_THAT(name("a-b", "c", true), testing::MatchesRegex("a-b-c-[0-9a-f]{16}"));
  EXPECT_NE(name("a-b", "c", true), name("a", "b-c", true));
  const auto longest = std::string(235, 'x') + "." + std::string(17, 'y');
  EXPECT_THAT(name(longest, "app", false), testing::MatchesRegex("x{235}-[0-9a-f]{16}"));
  EXPECT_NE(name(longest, "app", false), name(longest, "logs", false));
}

TEST(Checkpoints, ArePatchedOnTheirVersionWithoutLosingOtherAnnotations) {
  const Checkpoint fresh{
      .history = {.saved_at = encoding_time, .sample_count = 3, .open_windows = OpenWindows{}}};
  for (const auto* metadata :
       {R"({"resourceVersion":"7"})", R"({"resourceVersion":"7","annotations":{"team":"shop"}})"}) {
    json object{{"metadata", json::parse(metadata)}};
    const auto stored = checkpoint_of(object);
    object["metadata"]["resourceVersion"] = "8";
    const auto patched = object.patch(json::parse(encode_checkpoint_patch(fresh, *stored)));
    EXPECT_EQ(checkpoint_of(patched)->history, fresh.history);
    EXPECT_EQ(checkpoint_of(patched)->meta.version, "7");
    EXPECT_EQ(patched["metadata"]["annotations"].contains("team"), stored->has_annotations);
  }
}

TEST(Checkpoints, KeepOnlyTheAnnotationOfTheEstimatorThatSavedLast) {
  auto object = R"({"metadata":{"annotations":{"plumb.vpa/note":"keep"}}})"_json;
  for (const std::string_view estimator : {"first", "second", ""}) {
    Checkpoint fresh{.history = {.saved_at = encoding_time, .open_windows = OpenWindows{}}};
    if (!estimator.empty()) set_estimator_state(fresh.history, Name{estimator}, R"({"own":1})");
    object = object.patch(json::parse(encode_checkpoint_patch(fresh, *checkpoint_of(object))));
    EXPECT_EQ(checkpoint_of(object)->history, fresh.history);
    EXPECT_EQ(object["metadata"]["annotations"].size(), estimator.empty() ? 2 : 3);
    EXPECT_EQ(object["metadata"]["annotations"]["plumb.vpa/note"], "keep");
  }
}

TEST(StatusPatches, GiveTheStatusAndLeaveOutAnUnchangedRecommendation) {
  auto object = R"({"metadata":{"resourceVersion":"7"}})"_json;
  const auto read = [&] { return must(parse_as<VpaPtr>(kinds::vpa, object.dump())); };
  const auto list = objects::amounts("1500m/250Mi");
  const VpaStatus full{Recommendation{{Name{"app"}, list, list, list, list}, {Name{"bare"}}},
                       {{Name{"A"}, Name{"True"}, Name{"Why"}, Name{"\"so\""}, encoding_time, 2}},
                       3};
  object.merge_patch(json::parse(encode_status_patch(*read(), full)));
  EXPECT_EQ(read()->status, full);
  EXPECT_EQ(object["status"]["recommendation"]["containerRecommendations"][1],
            R"({"containerName":"bare","target":{}})"_json);

  const auto repeat = json::parse(encode_status_patch(*read(), full));
  EXPECT_FALSE(repeat["status"].contains("recommendation"));
  EXPECT_EQ(repeat["metadata"]["resourceVersion"], "7");

  object.merge_patch(json::parse(encode_status_patch(*read(), {Recommendation{}})));
  EXPECT_EQ(object["status"], R"({"recommendation":{},"observedGeneration":3})"_json);
}

TEST(Leases, GoBackWithTheMetadataTheyCameWith) {
  const ObjectKey key{Name{"kube-system"}, Name{"plumb"}};
  const LeaseSpec spec{"one", 15s, encoding_time, encoding_time + 1500us, 4};
  auto object = json::parse(encode_lease(key, spec, nullptr));
  EXPECT_EQ(object["metadata"], R"({"namespace":"kube-system","name":"plumb"})"_json);
  EXPECT_EQ(object["spec"]["renewTime"], "2026-01-01T00:00:00.001500Z");
  object["metadata"].merge_patch(R"({"resourceVersion":"7","labels":{"a":"b"}})"_json);
  const auto stored = must(parse_as<LeasePtr>(kinds::lease, object.dump()));
  EXPECT_EQ(stored->spec, spec);
  const auto released = json::parse(encode_lease(key, {}, stored.get()));
  EXPECT_EQ(released["metadata"], object["metadata"]);
  EXPECT_EQ(released["spec"]["holderIdentity"], "");
}

TEST(Events, NameTheirObjectAndSurviveLongNamesAndBrokenText) {
  Event event{&kinds::pod, {Name{"shop"}, Name{"a"}}, Name{"uid"}, "vpa-updater", "EvictedByVPA",
              "cut \xc3"};
  const auto object =
      json::parse(encode_event(event, event_key(event, Time{255ns}), encoding_time));
  EXPECT_EQ(object, R"({
    "apiVersion":"v1","kind":"Event","metadata":{"namespace":"shop","name":"a.ff"},
    "involvedObject":{"apiVersion":"v1","kind":"Pod","namespace":"shop","name":"a","uid":"uid"},
    "type":"Normal","reason":"EvictedByVPA","message":"cut \ufffd","count":1,
    "source":{"component":"vpa-updater"},"reportingComponent":"vpa-updater",
    "firstTimestamp":"2026-01-01T00:00:00Z","lastTimestamp":"2026-01-01T00:00:00Z"})"_json);
  EXPECT_EQ(encode_event_repeat(2, encoding_time),
            R"({"count":2,"lastTimestamp":"2026-01-01T00:00:00Z"})");
  event.object.name = Name{std::string(253, 'a')};
  EXPECT_EQ(event_key(event, encoding_time).name.view().size(), 253);
}

TEST(WebhookConfigurations, PointAtAServiceOrAUrlAndCarryTheirBundle) {
  WebhookConfiguration configuration{.name = Name{"plumb"},
                                     .address = ObjectKey{Name{"kube-system"}, Name{"hook"}},
                                     .timeout = 30s,
                                     .ignored_namespaces = {Name{"a"}, Name{"b"}}};
  const auto webhook = [&] {
    return json::parse(encode_webhook_configuration(configuration, "PEM"))["webhooks"].at(0);
  };
  EXPECT_EQ(webhook()["clientConfig"],
            R"({"caBundle":"UEVN","service":{"namespace":"kube-system","name":"hook"}})"_json);
  EXPECT_EQ(webhook()["failurePolicy"], "Ignore");
  EXPECT_EQ(webhook()["rules"][0], R"({"apiGroups":[""],"apiVersions":["v1"],
                                       "operations":["CREATE"],"resources":["pods"]})"_json);
  EXPECT_EQ(
      webhook()["namespaceSelector"]["matchExpressions"],
      R"([{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["a","b"]}])"_json);

  configuration = {
      .address = "https://127.0.0.1:8000", .fails_closed = true, .only_namespace = Name{"shop"}};
  EXPECT_EQ(webhook()["clientConfig"]["url"], "https://127.0.0.1:8000");
  EXPECT_EQ(webhook()["failurePolicy"], "Fail");
  EXPECT_EQ(webhook()["namespaceSelector"]["matchExpressions"],
            R"([{"key":"kubernetes.io/metadata.name","operator":"In","values":["shop"]}])"_json);
  const auto stored = parse_stored_webhook(encode_webhook_configuration(configuration, "PEM"));
  EXPECT_EQ(stored.value().bundle, "PEM");
  EXPECT_EQ(stored.value().listed_namespace, "shop");
  EXPECT_FALSE(parse_stored_webhook("{}"));
}

}  // namespace
}  // namespace plumb::kube
