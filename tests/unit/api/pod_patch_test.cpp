#include "kube/api/pod_patch.hpp"

#include <gmock/gmock.h>

#include "kube/api/boost_annotation.hpp"
#include "kube/base/json.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using nlohmann::json;
using objects::must;
using objects::requirements;

class PodPatches : public testing::Test {
 protected:
  Pod pod() const { return must(decode(object.dump(), decode_pod)); }
  json admitted(const PodPatch& patch) const {
    return object.patch(json::parse(encode_admission_patch(pod(), patch)));
  }

  json object = json::parse(R"({"metadata":{"uid":"u1"},"spec":{
      "containers":[{"name":"bare"},{"name":"gpu","resources":{"claims":[{"name":"card"}]}},
                    {"name":"app","resources":{"requests":{"cpu":"1","ephemeral-storage":"1G"}}}],
      "initContainers":[{"name":"proxy","restartPolicy":"Always"}]}})");
};

TEST_F(PodPatches, CreateWhatIsMissingAndKeepWhatIsThere) {
  const auto after = admitted({{{0, requirements("1/ 2/")},
                                {1, requirements("/1Gi")},
                                {2, requirements("250m/")},
                                {3, requirements("5m/")}}});
  EXPECT_EQ(after["spec"], json::parse(R"({"containers":[
      {"name":"bare","resources":{"requests":{"cpu":"1"},"limits":{"cpu":"2"}}},
      {"name":"gpu","resources":{"claims":[{"name":"card"}],"requests":{"memory":"1Gi"}}},
      {"name":"app","resources":{"requests":{"cpu":"250m","ephemeral-storage":"1G"}}}],
      "initContainers":[
      {"name":"proxy","restartPolicy":"Always","resources":{"requests":{"cpu":"5m"}}}]})"));
}

TEST_F(PodPatches, CreateNothingThatIsNotNeeded) {
  EXPECT_EQ(encode_admission_patch(pod(), {{{0, {}}}}), "[]");
}

TEST_F(PodPatches, KeepAnnotationsAsTextWhateverTheyHold) {
  const PodPatch patch{.annotations = {{R"(a/b~"c\)", "\"},{\n"}}};
  EXPECT_EQ(admitted(patch)["metadata"]["annotations"], (json{{R"(a/b~"c\)", "\"},{\n"}}));
  object["metadata"]["annotations"]["theirs"] = "kept";
  EXPECT_EQ(admitted(patch)["metadata"]["annotations"]["theirs"], "kept");
}

TEST_F(PodPatches, AResizeFailsOnAReplacementOfTheSameName) {
  const std::vector<ContainerChange> changes{{2, requirements("2/")}};
  const auto resize = json::parse(encode_resize(pod(), changes));
  EXPECT_EQ(object.patch(resize)["spec"]["containers"][2]["resources"]["requests"]["cpu"], "2");
  object["metadata"]["uid"] = "u2";
  EXPECT_THROW(object = object.patch(resize), json::other_error);
}

TEST_F(PodPatches, TheAnnotationsOfAResizeStateTheUidAndCanBeRepeated) {
  const auto patch =
      json::parse(encode_resize_annotations(pod(), std::array{Name{"vpaCpuStartupBoost/app"}}));
  EXPECT_EQ(patch["metadata"]["uid"], "u1");
  object["metadata"]["annotations"] = {{"vpaCpuStartupBoost/app", "{}"}, {"theirs", "kept"}};
  for (int time = 0; time < 2; ++time) {
    object.merge_patch(patch);
    EXPECT_EQ(object["metadata"]["annotations"],
              (json{{"theirs", "kept"}, {"vpaInPlaceUpdated", "true"}}));
  }
}

TEST_F(PodPatches, ABoostAnnotationIsSpelledAsUpstreamsAndReadsBack) {
  const auto annotation = boost_annotation(Name{"app"}, requirements("100m/100Mi"));
  EXPECT_EQ(annotation.value, R"({"requests":{"cpu":"100m","memory":"100Mi"},"limits":{}})");
  object = admitted({.annotations = {annotation, {"vpaCpuStartupBoost/gpu", "{"}}});
  EXPECT_EQ(saved_resources(pod(), Name{"app"}), requirements("100m/100Mi"));
  EXPECT_EQ(saved_resources(pod(), Name{"gpu"}), std::nullopt);
  EXPECT_EQ(saved_resources(pod(), Name{"bare"}), std::nullopt);
}

}  // namespace
}  // namespace plumb::kube
