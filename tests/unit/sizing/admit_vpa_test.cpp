#include <gmock/gmock.h>

#include "sizing/admission/admission.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::sizing {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class VpaAdmission : public testing::Test {
 protected:
  using Table = std::vector<std::pair<std::string, std::string>>;

  static std::string with_policy(std::string_view fields) {
    return fmt::format(
        R"({{"resourcePolicy":{{"containerPolicies":[{{"containerName":"a",{}}}]}}}})", fields);
  }

  /// Why the spec is denied, with `C` for the path of the first policy; empty if it is not.
  std::string denial(const std::string& spec, const std::string& old_spec = "") {
    const json object{{"kind", "VerticalPodAutoscaler"}, {"spec", json::parse(spec)}};
    auto body = objects::review_of(object);
    if (!old_spec.empty()) {
      body["request"]["operation"] = "UPDATE";
      body["request"]["oldObject"]["spec"] = json::parse(old_spec);
    }
    const auto review = objects::must(kube::decode_review(body.dump()));
    const auto* change = std::get_if<kube::VpaChange>(&review.subject);
    verdict = change ? admit_vpa(*change, flags)
                     : admit_undecodable(std::get<kube::UndecodableObject>(review.subject));
    stored = objects::patched_by(encode_response(review, verdict), object)["spec"];
    const auto* denied = std::get_if<kube::Denial>(&verdict.action);
    if (!denied) return "";
    const auto text = describe(*denied);
    return fmt::to_string(
        fmt::join(kube::split(text, "spec.resourcePolicy.containerPolicies[0]"), "C"));
  }

  void expect_denials(const Table& table) {
    for (const auto& [spec, why] : table) {
      EXPECT_THAT(denial(spec), testing::StartsWith(why)) << spec;
      EXPECT_EQ(name_of(verdict.outcome), "error");
    }
  }

  VpaFlags flags{{true, true, true}};
  kube::Verdict verdict;
  json stored;
};

TEST_F(VpaAdmission, AMissingModeIsDefaultedBesideWhatThePolicyHas) {
  EXPECT_EQ(denial("{}"), "");
  EXPECT_EQ(stored, R"({"updatePolicy":{"updateMode":"Recreate"}})"_json);
  EXPECT_EQ(denial(R"({"updatePolicy":{"minReplicas":1}})"), "");
  EXPECT_EQ(stored, R"({"updatePolicy":{"minReplicas":1,"updateMode":"Recreate"}})"_json);
  EXPECT_EQ(name_of(verdict.outcome), "applied");
}

TEST_F(VpaAdmission, AStatedModeIsKeptAndAMissingSpecIsLeftToTheSchema) {
  for (const auto* spec : {R"({"updatePolicy":{"updateMode":"Off"}})", "null"}) {
    EXPECT_EQ(denial(spec), "");
    EXPECT_EQ(stored, json::parse(spec));
    EXPECT_EQ(name_of(verdict.outcome), "skipped");
    EXPECT_THAT(verdict.warnings, IsEmpty());
  }
}

TEST_F(VpaAdmission, EachInvalidFieldIsNamed) {
  expect_denials({
      {R"({"updatePolicy":{"updateMode":"On"}})",
       R"(spec.updatePolicy.updateMode: Unsupported value: "On")"},
      {R"({"updatePolicy":{"minReplicas":0}})", "spec.updatePolicy.minReplicas: Invalid value: 0"},
      {R"({"updatePolicy":{"evictAfterOOMSeconds":0}})",
       "spec.updatePolicy.evictAfterOOMSeconds: Invalid value: 0"},
      {R"({"recommenders":[{"name":"a"},{"name":"b"}]})", "spec.recommenders: Too many: 2"},
      {R"({"resourcePolicy":{"containerPolicies":[{}]}})", "C.containerName: Required value"},
      {with_policy(R"("mode":"On")"), R"(C.mode: Unsupported value: "On")"},
      {with_policy(R"("minAllowed":{"cpu":"0.5m"})"),
       R"(C.minAllowed[cpu]: Invalid value: "500u")"},
      {with_policy(R"("maxAllowed":{"memory":"0.1Ki"})"), "C.maxAllowed[memory]: Invalid value"},
      {with_policy(R"("minAllowed":{"cpu":2},"maxAllowed":{"cpu":1})"),
       R"(C.maxAllowed[cpu]: Invalid value: "1": must not be below minAllowed)"},
      {with_policy(R"("mode":"Off","controlledValues":"RequestsAndLimits")"),
       "C.controlledValues: Forbidden"},
      {with_policy(R"("oomBumpUpRatio":"0.999")"), "C.oomBumpUpRatio: Invalid value"},
      {with_policy(R"("oomMinBumpUp":"-1")"), "C.oomMinBumpUp: Invalid value"},
      {with_policy(R"("memoryAggregationIntervalSeconds":0)"),
       "C.memoryAggregationIntervalSeconds: Invalid value"},
      {with_policy(R"("memoryAggregationIntervalCount":0)"),
       "C.memoryAggregationIntervalCount: Invalid value"},
      {with_policy(R"("oomBumpUpRatio":"lots")"), R"(.: Internal error: oomBumpUpRatio: "lots")"},
      {with_policy(R"("minAllowed":{"requests":{"cpu":"1"}})"), ".: Internal error: requests: "},
  });
  EXPECT_EQ(denial(with_policy(R"("oomBumpUpRatio":"0.9995","minAllowed":{"cpu":"50m"})")), "");
}

TEST_F(VpaAdmission, ABoostNeedsAKnownTypeAndItsOperand) {
  const auto boost = [](std::string_view cpu) {
    return fmt::format(R"({{"startupBoost":{{"cpu":{{{}}}}}}})", cpu);
  };
  expect_denials({
      {boost(""), "spec.startupBoost.cpu.type: Required"},
      {boost(R"("type":"Turbo")"), "spec.startupBoost.cpu.type: Unsupported"},
      {boost(R"("type":"Factor")"), "spec.startupBoost.cpu.factor: Required"},
      {boost(R"("type":"Factor","factor":0)"), "spec.startupBoost.cpu.factor: Invalid"},
      {boost(R"("type":"Quantity")"), "spec.startupBoost.cpu.quantity: Required"},
      {boost(R"("type":"Quantity","quantity":"1u")"), "spec.startupBoost.cpu.quantity: Invalid"},
  });
  EXPECT_EQ(denial(R"({"startupBoost":{}})"), "");
}

TEST_F(VpaAdmission, AGatedFieldIsForbiddenUnlessTheVpaAlreadyUsedIt) {
  flags.gates = {};
  const Table gated{
      {R"({"updatePolicy":{"updateMode":"InPlace"}})", "InPlace"},
      {R"({"updatePolicy":{"evictAfterOOMSeconds":5}})", "PerVPAConfig"},
      {with_policy(R"("oomMinBumpUp":"1Mi")"), "PerVPAConfig"},
      {with_policy(R"("startupBoost":{})"), "CPUStartupBoost"},
      {R"({"startupBoost":{"cpu":{"type":"Factor","factor":2}}})", "CPUStartupBoost"}};
  for (const auto& [spec, gate] : gated) {
    EXPECT_THAT(denial(spec, "{}"), testing::EndsWith("Forbidden: needs the feature gate " + gate));
    EXPECT_EQ(denial(spec, spec), "");
  }
}

TEST_F(VpaAdmission, ANegativeValueIsDeniedInANewVpaAndWarnedOfInAnOldOne) {
  for (const auto* fields :
       {R"("maxAllowed":{"memory":"-1Gi"})",
        R"("startupBoost":{"cpu":{"type":"Quantity","quantity":"-1"}})",
        R"("startupBoost":{"cpu":{"type":"Factor","factor":2,"durationSeconds":-1}})"}) {
    EXPECT_THAT(denial(with_policy(fields)), HasSubstr("must be at least"));
    EXPECT_EQ(denial(with_policy(fields), "{}"), "");
    EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("is negative")));
  }
}

TEST_F(VpaAdmission, WhatHasNoEffectIsWarnedOf) {
  EXPECT_EQ(denial(R"({"resourcePolicy":{"containerPolicies":[
      {"containerName":"a","minAllowed":{"cpus":1}},
      {"containerName":"a","controlledResources":["Memory"]}]}})",
                   with_policy(R"("controlledResources":["Memory"])")),
            "");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr(R"("cpus" has no effect)"),
                                            HasSubstr(R"("Memory" has no effect)"),
                                            HasSubstr(R"(only one policy for container "a")")));
}

TEST_F(VpaAdmission, AnUnknownControlledResourceIsDeniedUnlessItIsStoredAlready) {
  const auto spec = with_policy(R"("controlledResources":["cpu","storage"])");
  const auto* const why =
      R"(C.controlledResources[1]: Unsupported value: "storage": supported values: "cpu", "memory")";
  EXPECT_EQ(denial(spec), why);
  EXPECT_EQ(denial(spec, with_policy(R"("controlledResources":["gpu"])")), why);
  EXPECT_EQ(denial(spec, spec), "");
}

TEST_F(VpaAdmission, ADenialStaysShort) {
  const json policy{{"controlledResources", std::vector(500, std::string(2000, 'x'))}};
  const json spec{{"resourcePolicy", {{"containerPolicies", json::array({policy})}}}};
  EXPECT_LT(denial(spec.dump()).size(), 50'000);
  EXPECT_EQ(std::get<kube::Denial>(verdict.action).errors.size(), 100);
}

TEST_F(VpaAdmission, AllErrorsAreCollectedAndModeAutoIsWarnedOfEvenThen) {
  EXPECT_EQ(denial(R"({"updatePolicy":{"updateMode":"Auto","minReplicas":-1},
                       "resourcePolicy":{"containerPolicies":[{}]}})"),
            "[spec.updatePolicy.minReplicas: Invalid value: -1: must be at least 1, "
            "C.containerName: Required value]");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("deprecated")));
}

}  // namespace
}  // namespace plumb::sizing
