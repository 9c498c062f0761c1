#include <set>

#include <gmock/gmock.h>

#include "kube/base/json.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/pod/injected.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using nlohmann::json;
using objects::must;
using testing::ElementsAre;
using testing::HasSubstr;

class PodAdmission : public testing::Test {
 protected:
  void recommend(const json& targets) {
    auto& entries = vpa["status"]["recommendation"]["containerRecommendations"] = json::array();
    for (const auto& [name, target] : targets.items()) {
      entries.push_back({{"containerName", name}, {"target", target}});
    }
  }

  /// The whole way from the bytes of a review to the pod that the API server would store.
  json admit() {
    const auto review = must(kube::decode_review(objects::review_of(pod).dump()));
    const json range{{"spec", {{"limits", json::array({limit_range})}}}};
    const std::array<kube::LimitRangePtr, 1> ranges{std::make_shared<kube::LimitRange>(
        must(kube::decode(range.dump(), kube::decode_limit_range)))};
    const auto view =
        objects::resolved_view(must(kube::decode(vpa.dump(), kube::decode_vpa)), flags);
    verdict = admit_pod(with_injections(std::get<kube::Pod>(review.subject), &sibling), *view.vpa,
                        effective_limits(ranges), {}, {}, node, server);
    return objects::patched_by(encode_response(review, verdict), pod);
  }

  /// The API server reads each quantity and spells it anew.
  static void store(json& container) {
    container.erase("image");
    for (auto& list : container["resources"]) {
      for (auto& value : list) value = objects::quantity(value.get<std::string>()).str();
    }
  }

  /// Each item with its container, since upstream's order is random.
  static std::set<std::string> update_items(std::string_view annotation) {
    std::set<std::string> items;
    annotation.remove_prefix(std::min(annotation.find("container "), annotation.size()));
    for (const auto part : kube::split(annotation, "; ")) {
      const auto start = part.find(": ") + 2;
      for (const auto item : kube::split(part.substr(start), ", ")) {
        items.insert(fmt::format("{}{}", part.substr(0, start), item));
      }
    }
    return items;
  }

  json pod = json::parse(R"({"metadata":{},"spec":{"initContainers":[{"name":"setup"}],
      "containers":[{"name":"app","resources":{"requests":{"cpu":"100m"},"limits":{"cpu":"200m"}}},
                    {"name":"logs"}]}})");
  json vpa = json::parse(R"({"metadata":{"namespace":"shop","name":"web"},"spec":{}})");
  json limit_range;
  kube::Pod sibling;
  std::optional<OwnNode> node;
  kube::ServerFeatures server;
  VpaFlags flags;
  kube::Verdict verdict;
};

TEST_F(PodAdmission, GivesEveryRecordedPodWhatUpstreamGaveIt) {
  const auto cases = objects::recorded_cases("admission.jsonl");
  ASSERT_EQ(cases.size(), 120);
  for (const auto& recorded : cases) {
    SCOPED_TRACE(recorded["name"]);
    pod["spec"] = {{"containers", recorded["containers"]}};
    vpa["spec"]["resourcePolicy"]["containerPolicies"] = recorded["containerPolicies"];
    limit_range = recorded["limitRange"];
    recommend(recorded["targets"]);
    auto admitted = admit();
    for (auto& container : admitted["spec"]["containers"]) store(container);
    const auto& expected = recorded["expected"];
    EXPECT_EQ(admitted["spec"]["containers"].dump(), expected["containers"].dump());
    EXPECT_EQ(
        update_items(admitted["metadata"]["annotations"].value("vpaUpdates", "")),
        update_items(expected["vpaUpdates"].is_null() ? ""
                                                      : expected["vpaUpdates"].get<std::string>()));
  }
}

TEST_F(PodAdmission, AnnotatesWhatItChangedAndWhatItSaw) {
  recommend(R"({"app":{"cpu":"2","memory":"1Gi"},"logs":{"cpu":"5m"},"gone":{"cpu":"1"}})"_json);
  vpa["spec"] = R"({"resourcePolicy":{"containerPolicies":[
      {"containerName":"app","maxAllowed":{"cpu":"1"}}]}})"_json;
  EXPECT_EQ(admit()["metadata"]["annotations"],
            (json{{"vpaObservedContainers", "app, logs"},
                  {"vpaUpdates",
                   "Pod resources updated by web: container 0: cpu capped to maxAllowed, memory: "
                   "limit NOT set since originalLimit is nil or 0, cpu request, memory request, "
                   "cpu limit; container 1: cpu request"}}));
  EXPECT_EQ(name_of(verdict.outcome), "applied");
}

TEST_F(PodAdmission, WithoutARecommendationOnlyNotesTheContainers) {
  const auto admitted = admit();
  EXPECT_EQ(admitted["spec"], pod["spec"]);
  EXPECT_EQ(admitted["metadata"]["annotations"], (json{{"vpaObservedContainers", "app, logs"}}));
}

TEST_F(PodAdmission, InModeOffBoostsTheOwnRequestIfTheGateIsOn) {
  recommend(R"({"app":{"cpu":"1"}})"_json);
  vpa["spec"] = R"({"updatePolicy":{"updateMode":"Off"},
                    "startupBoost":{"cpu":{"type":"Factor","factor":2}}})"_json;
  EXPECT_EQ(admit()["spec"], pod["spec"]);
  flags.gates.cpu_startup_boost = true;
  const auto admitted = admit();
  EXPECT_EQ(admitted["spec"]["containers"][0]["resources"],
            R"({"requests":{"cpu":"200m"},"limits":{"cpu":"400m"}})"_json);
  EXPECT_EQ(admitted["metadata"]["annotations"]["vpaCpuStartupBoost/app"],
            R"({"requests":{"cpu":"100m"},"limits":{"cpu":"200m"}})");
}

TEST_F(PodAdmission, GivesNoBoostThatCouldNeverEnd) {
  recommend(R"({"app":{"cpu":"50m"}})"_json);
  vpa["spec"] = R"({"startupBoost":{"cpu":{"type":"Factor","factor":2}}})"_json;
  flags.gates.cpu_startup_boost = true;
  server.resizes = false;
  EXPECT_EQ(admit()["spec"]["containers"][0]["resources"]["requests"]["cpu"], "50m");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("Kubernetes 1.33")));
  server.resizes = true;
  pod["spec"]["resources"]["limits"]["cpu"] = "1";
  EXPECT_EQ(admit()["spec"]["containers"][0]["resources"]["requests"]["cpu"], "50m");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("pod-level resources")));
}

TEST_F(PodAdmission, GivesThePreviousSizeWhileThatIsInUseWhateverMinAllowedSays) {
  recommend(R"({"app":{"cpu":"2"}})"_json);
  vpa["spec"] = R"({"resourcePolicy":{"containerPolicies":[
      {"containerName":"*","minAllowed":{"cpu":"2"}}]}})"_json;
  const auto cpu_with = [this](std::string_view status, int version) {
    vpa["status"]["conditions"][0] = {{"type", "PreviousSizeInUse"}, {"status", status}};
    vpa["status"]["conditions"][1] = {
        {"type", "plumb.vpa/PreviousSizeInUse"},
        {"message",
         fmt::format(R"({{"version":{},"requests":{{"app":{{"cpu":"300m"}}}}}})", version)}};
    return admit()["spec"]["containers"][0]["resources"]["requests"]["cpu"];
  };
  EXPECT_EQ(cpu_with("True", 1), "300m");
  EXPECT_EQ(cpu_with("False", 1), "2");
  EXPECT_EQ(cpu_with("True", 2), "2");
}

TEST_F(PodAdmission, KeepsThePodsOwnResourcesAndWarnsIfTheSizeWouldBeRefused) {
  recommend(R"({"app":{"cpu":"1"}})"_json);
  pod["spec"]["resources"]["requests"]["cpu"] = "500m";
  EXPECT_EQ(admit()["spec"], pod["spec"]);
  EXPECT_EQ(name_of(verdict.outcome), "error");
  EXPECT_THAT(verdict.warnings,
              ElementsAre("VPA shop/web did not size this pod: the cpu request of all containers "
                          "would be 1, above the pod-level request of 500m"));
}

TEST_F(PodAdmission, LeavesRoomForWhatALaterWebhookWillInject) {
  recommend(R"({"app":{"cpu":"3"},"agent":{"cpu":"3"}})"_json);
  pod["spec"]["containers"].erase(1);
  sibling.containers = {
      {.name = Name{"agent"}, .spec = objects::requirements("100m 200m"), .is_injected = true}};
  EXPECT_EQ(admit()["spec"]["containers"].size(), 1);
  limit_range = R"({"type":"Pod","max":{"cpu":"2"}})"_json;
  const auto admitted = admit();
  EXPECT_EQ(admitted["spec"]["containers"][0]["resources"]["limits"]["cpu"], "1800m");
  EXPECT_EQ(admitted["metadata"]["annotations"]["vpaObservedContainers"], "app");
}

TEST(Injections, AreWhatAnUnrecordedSiblingOfTheSameTemplateHasBesides) {
  const kube::Pod pod{.labels = {{"controller-revision-hash", "1"}}, .containers = {{Name{"app"}}}};
  auto sibling = pod;
  sibling.containers.edit().push_back({Name{"agent"}});
  EXPECT_TRUE(with_injections(pod, &sibling).containers[1].is_injected);
  sibling.labels = {{"controller-revision-hash", "0"}};
  EXPECT_EQ(with_injections(pod, &sibling), pod);
}

TEST_F(PodAdmission, SeesEveryContainerWhateverACopiedAnnotationSays) {
  recommend(R"({"logs":{"cpu":"5m"}})"_json);
  pod["metadata"]["annotations"]["vpaObservedContainers"] = "app";
  EXPECT_EQ(admit()["spec"]["containers"][1]["resources"]["requests"]["cpu"], "5m");
}

TEST_F(PodAdmission, LeavesADaemonUnsizedOnANodeThatIsTooSmall) {
  recommend(R"({"app":{"cpu":"2"}})"_json);
  node = {Name{"small"}, {.cpu = {1900}}};
  EXPECT_EQ(admit()["spec"], pod["spec"]);
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("the node small has room for")));
}

TEST_F(PodAdmission, ABrokenVpaLeavesThePodUnpatchedWithAWarning) {
  recommend(R"({"app":{"cpu":"1"}})"_json);
  flags.gates.cpu_startup_boost = true;
  for (const auto* type : {"Factor", "Turbo"}) {
    vpa["spec"]["startupBoost"]["cpu"]["type"] = type;
    EXPECT_EQ(admit(), pod);
    EXPECT_EQ(name_of(verdict.outcome), "error");
    EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr(type)));
  }
}

TEST_F(PodAdmission, AnUndecodablePodIsNeverDenied) {
  verdict = admit_undecodable({kube::UndecodableObject::Type::pod, {"spec: expected an object"}});
  EXPECT_TRUE(std::holds_alternative<std::monostate>(verdict.action));
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("spec: expected an object")));
}

}  // namespace
}  // namespace plumb::sizing
