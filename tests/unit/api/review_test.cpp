#include "kube/api/review.hpp"

#include <gmock/gmock.h>

#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using nlohmann::json;
using objects::error_of;
using objects::must;
using testing::HasSubstr;

class Reviews : public testing::Test {
 protected:
  /// With `changes` merged into its request.
  static Review decoded(const json& object, std::string_view changes = "{}") {
    auto review = objects::review_of(object);
    review["request"].merge_patch(json::parse(changes));
    return must(decode_review(review.dump()));
  }

  static json response(const Review& review, const Verdict& verdict) {
    return json::parse(encode_response(review, verdict))["response"];
  }

  const json pod = json::parse(R"({"kind":"Pod","metadata":{"generateName":"web-"}})");
  const json vpa =
      json::parse(R"({"kind":"VerticalPodAutoscaler","metadata":{"name":"web"},"spec":{}})");
};

TEST_F(Reviews, APodWithoutANamespaceGetsThatOfTheRequest) {
  const auto review = decoded(pod, R"({"dryRun":true})");
  EXPECT_EQ(std::get<Pod>(review.subject).meta.key.ns.view(), "shop");
  EXPECT_TRUE(review.dry_run);
}

TEST_F(Reviews, OnlyAnUpdateHasAnOldVpa) {
  EXPECT_FALSE(std::get<VpaChange>(decoded(vpa).subject).old);
  const auto update = decoded(vpa, R"({"operation":"UPDATE",
      "oldObject":{"spec":{"updatePolicy":{"updateMode":"Unheard"}}}})");
  EXPECT_EQ(std::get<VpaChange>(update.subject).old.value().mode, "Unheard");
}

TEST_F(Reviews, OtherResourcesAndChangesToAnExistingPodAreNotOurs) {
  for (const auto* changes :
       {R"({"resource":{"resource":"services"}})", R"({"resource":{"group":"metrics.k8s.io"}})",
        R"({"operation":"UPDATE"})", R"({"operation":"DELETE","object":null})",
        R"({"subResource":"eviction"})"}) {
    EXPECT_TRUE(std::holds_alternative<OtherObject>(decoded(pod, changes).subject)) << changes;
  }
}

TEST_F(Reviews, ABadObjectStillGivesAReviewThatCanBeAnswered) {
  for (const auto* changes :
       {R"({"object":null})", R"({"object":{"spec":7}})", R"({"resource":{"version":"v2"}})"}) {
    const auto review = decoded(pod, changes);
    EXPECT_EQ(review.uid, "review-1");
    EXPECT_EQ(std::get<UndecodableObject>(review.subject).type, UndecodableObject::Type::pod);
  }
  const auto review = decoded(vpa, R"({"object":{"spec":{"recommenders":1}}})");
  EXPECT_EQ(review.key.name.view(), "web");
  EXPECT_EQ(std::get<UndecodableObject>(review.subject).error.message,
            "recommenders: expected a list");
}

TEST_F(Reviews, AnObjectPastALimitIsNotRead) {
  const auto many = [](std::size_t count) { return json(std::vector(count, json::object())); };
  const auto why_not = [](json object, const char* path, const json& value) {
    object[json::json_pointer{path}] = value;
    const auto subject = decoded(object).subject;
    const auto* const refused = std::get_if<UndecodableObject>(&subject);
    return refused ? refused->error.message : "";
  };
  EXPECT_EQ(why_not(pod, "/spec/containers", many(128)), "");
  EXPECT_EQ(why_not(pod, "/spec", {{"containers", many(128)}, {"initContainers", many(1)}}),
            "it has 129 containers, and the limit is 128");
  EXPECT_EQ(why_not(pod, "/status/containerStatuses", many(50'000)),
            "it has more than 100000 JSON values");
  EXPECT_THAT(why_not(pod, "/metadata/annotations/a", std::string(300'000, ',')),
              HasSubstr("annotations are larger"));
  EXPECT_EQ(why_not(pod, "/spec/hostname", "\"" + std::string(600'000, ',')), "");
  EXPECT_EQ(why_not(vpa, "/spec/resourcePolicy/containerPolicies", many(1025)),
            "containerPolicies: must have at most 1024 items");
  EXPECT_EQ(error_of(decode_review(std::string(500'001, '['))),
            "the review has more than 250000 JSON values");
}

TEST_F(Reviews, OneThatIsTooLargeToParseIsStillAnswered) {
  const auto review = must(decode_review(
      R"({"request":{"uid":"u","requestKind":{},"resource":{"version":"v1","resource":"pods"},)"
      R"("object":)" +
      std::string(500'000, '[')));
  EXPECT_EQ(review.uid, "u");
  EXPECT_EQ(std::get<UndecodableObject>(review.subject).error.message,
            "it has more than 250000 JSON values");
}

TEST_F(Reviews, WhatIsNotAReviewIsRefused) {
  EXPECT_THAT(error_of(decode_review("")), HasSubstr("not JSON"));
  EXPECT_THAT(error_of(decode_review("{}")), HasSubstr("has no request"));
  EXPECT_THAT(error_of(decode_review(R"({"request":{}})")), HasSubstr("has no requestKind"));
  EXPECT_THAT(error_of(decode_review(R"({"request":[]})")), HasSubstr("expected an object"));
}

TEST_F(Reviews, TheDefaultVerdictAllowsAndEchoesTheUid) {
  EXPECT_EQ(json::parse(encode_response(decoded(pod, R"({"uid":"a\"b"})"), {})),
            json::parse(R"({"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1",
                            "response":{"uid":"a\"b","allowed":true}})"));
}

TEST_F(Reviews, APatchComesWithItsTypeAndTheWarnings) {
  const auto answer = response(decoded(vpa), {.action = ModePatch{}, .warnings = {"mind"}});
  EXPECT_EQ(answer["patchType"], "JSONPatch");
  EXPECT_EQ(must(decode_base64(answer["patch"].get<std::string>())),
            R"([{"op":"add","path":"/spec/updatePolicy","value":{"updateMode":"Recreate"}}])");
  EXPECT_EQ(answer["warnings"], json::array({"mind"}));
}

TEST_F(Reviews, ADenialIsAStatusWithACauseForEachError) {
  const Denial denial{{{FieldError::Type::required, "spec.a"},
                       {FieldError::Type::invalid, "spec.b", "0", "too small"}}};
  auto answer = response(decoded(vpa), {.action = denial});
  EXPECT_EQ(answer["status"]["message"],
            R"(VerticalPodAutoscaler.autoscaling.k8s.io "web" is invalid: )"
            "[spec.a: Required value, spec.b: Invalid value: 0: too small]");
  answer["status"].erase("message");
  EXPECT_EQ(answer, json::parse(R"({"uid":"review-1","allowed":false,"status":{
    "status":"Failure","code":422,"reason":"Invalid","details":{
    "group":"autoscaling.k8s.io","kind":"VerticalPodAutoscaler","name":"web","causes":[
    {"reason":"FieldValueRequired","message":"Required value","field":"spec.a"},
    {"reason":"FieldValueInvalid","message":"Invalid value: 0: too small","field":"spec.b"}]}}})"));
}

}  // namespace
}  // namespace plumb::kube
