#include "sizing/admission/reinvocation.hpp"

#include <gmock/gmock.h>

#include "kube/base/json.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/pod/pod_size.hpp"
#include "sizing/pod/recent_admissions.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::sizing {
namespace {

using nlohmann::json;
using objects::must;

class Reinvocation : public testing::Test {
 protected:
  kube::Vpa decoded_vpa() const { return must(kube::decode(vpa.dump(), kube::decode_vpa)); }

  json admit(const json& object) {
    const auto review = must(kube::decode_review(objects::review_of(object).dump()));
    const WebhookCall call{review, now};
    const auto stated = decoded_vpa();
    auto verdict =
        admit_pod(call.pod(), call.without_overridden_containers(stated).value_or(stated), limits,
                  {}, QuotaAccount{quotas});
    auto& patch = std::get<kube::PodPatch>(verdict.action);
    patch = call.finish(patch);
    return objects::patched_by(encode_response(review, verdict), object);
  }

  /// In front, as service meshes do.
  static json injected(json object) {
    auto& containers = object["spec"]["containers"];
    containers.insert(containers.begin(), R"({"name":"agent","resources":
        {"requests":{"cpu":"200m"},"limits":{"cpu":"300m"}}})"_json);
    return object;
  }

  static std::string cpu_of(const json& object, std::size_t index) {
    const auto& resources = object["spec"]["containers"][index]["resources"];
    return resources["requests"].value("cpu", "") + " " + resources["limits"].value("cpu", "");
  }

  void boost() { vpa["spec"]["startupBoost"] = R"({"cpu":{"type":"Factor","factor":3}})"_json; }

  void bound_by_quota(std::string_view cpu) {
    quotas = {std::make_shared<kube::Quota>(kube::Quota{.hard = objects::requirements(cpu)})};
  }

  json pod = R"({"metadata":{},"spec":{"containers":[{"name":"app","resources":
      {"requests":{"cpu":"70m"},"limits":{"cpu":"100m"}}}]}})"_json;
  json vpa = R"({"metadata":{"name":"web"},"spec":{},"status":{"recommendation":
      {"containerRecommendations":[{"containerName":"app","target":{"cpu":"333m","memory":"1Gi"}},
                                   {"containerName":"agent","target":{"cpu":"400m"}}]}}})"_json;
  NamespaceLimits limits;
  std::vector<kube::QuotaPtr> quotas;
  Time now{24h * 20'000};
};

TEST_F(Reinvocation, SizesAndBoostsEachContainerOnce) {
  boost();
  const auto twice = admit(injected(admit(pod)));
  EXPECT_EQ(cpu_of(twice, 0), "1200m 1800m");
  EXPECT_EQ(cpu_of(twice, 1), "999m 1427m");
  EXPECT_EQ(twice["metadata"]["annotations"]["vpaObservedContainers"], "agent, app");
  EXPECT_EQ(twice, admit(injected(pod)));
  EXPECT_EQ(admit(twice), twice);
}

TEST_F(Reinvocation, SharesAPodsLimitRangeAsTheUpdaterDoes) {
  limits.pod.max.cpu = objects::quantity("700m");
  const auto twice = admit(injected(admit(pod)));
  EXPECT_EQ(twice, admit(injected(pod)));
  const auto stored = must(kube::decode(twice.dump(), kube::decode_pod));
  const auto stated = decoded_vpa();
  const auto size = size_pod(stored, stated.spec, stated.recommendation(), limits);
  EXPECT_EQ(size.containers.size(), 2);
  EXPECT_TRUE(differs_by_rounding_only(stored, size));
}

TEST_F(Reinvocation, TakesTheFirstSizeBackIfTheSidecarLeavesNoRoomForIt) {
  boost();
  const auto once = admit(pod);
  ASSERT_EQ(cpu_of(once, 0), "999m 1427m");
  bound_by_quota("700m");
  const auto twice = admit(injected(once));
  EXPECT_EQ(twice["spec"], injected(pod)["spec"]);
  EXPECT_EQ(twice, admit(injected(pod)));
}

TEST_F(Reinvocation, LeavesASizeThatALaterWebhookHasChanged) {
  auto capped = injected(admit(pod));
  capped["spec"]["containers"][1]["resources"]["requests"]["cpu"] = "250m";
  const auto twice = admit(capped);
  EXPECT_EQ(cpu_of(twice, 0), "400m 600m");
  EXPECT_EQ(cpu_of(twice, 1), "250m 475m");
  EXPECT_EQ(admit(twice), twice);

  now += 1h;
  EXPECT_EQ(cpu_of(admit(capped), 1), "333m 632m") << "an old record is a copy from another pod";
}

TEST_F(Reinvocation, IgnoresARecordThatItCannotRead) {
  const auto expected = admit(pod);
  for (const auto* text : {"{", "[]", R"({"version":2})", R"({"version":1,"containers":7})"}) {
    pod["metadata"]["annotations"]["plumb.vpa/admission"] = text;
    EXPECT_EQ(admit(pod), expected) << text;
  }
}

TEST_F(Reinvocation, ChargesAQuotaOnce) {
  bound_by_quota("200m");
  const auto small = must(kube::decode(pod.dump(), kube::decode_pod));
  RecentAdmissions recent;
  const auto admits = [&](const std::string& review) {
    recent.forget(review);
    const bool has_room = recent.account_for(small, {quotas}).has_room_for(small, {});
    recent.note_admitted(small, {}, review);
    return has_room;
  };
  for (const auto* review : {"first", "first", "second", "first", "second"})
    EXPECT_TRUE(admits(review)) << review;
  EXPECT_FALSE(admits("third"));
}

TEST_F(Reinvocation, TheUpdaterSizesNoPodThatTheWebhookWouldNot) {
  auto crowded = must(kube::decode(pod.dump(), kube::decode_pod));
  const auto stated = decoded_vpa();
  for (const auto count : {kube::most_containers, kube::most_containers + 1}) {
    crowded.containers.edit().resize(count);
    EXPECT_EQ(size_pod(crowded, stated.spec, stated.recommendation(), {}).containers.empty(),
              count > kube::most_containers);
  }
}

}  // namespace
}  // namespace plumb::sizing
