#include "cli/common/snapshot.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "tests/unit/cli/common/scripted_api.hpp"

namespace plumb::cli {
namespace {

Result<Snapshot> snapshot_of_shop(ScriptedTransport::Script script) {
  auto api = scripted_api(std::move(script));
  std::ostringstream out;
  Console console{out, out};
  return take_snapshot(api, console, {.ns = Name{"shop"}});
}

const std::string vpas_of_shop =
    "/apis/autoscaling.k8s.io/v1/namespaces/shop/verticalpodautoscalers?limit=500";

TEST(Snapshot, FollowsPagesAndLeavesOutOnlyTheObjectThatItCannotRead) {
  const auto snapshot = snapshot_of_shop({
      {vpas_of_shop, {.status = 200, .body = R"({"metadata":{"continue":"a/b"},"items":[
          {"metadata":{"namespace":"shop","name":"web"}},
          {"metadata":{"namespace":"shop","name":"odd","generation":"x"}}]})"}},
      {vpas_of_shop + "&continue=a%2Fb",
       {.status = 200, .body = R"({"items":[{"metadata":{"namespace":"shop","name":"db"}}]})"}},
  });
  ASSERT_TRUE(snapshot);
  EXPECT_EQ(snapshot->inventory.vpa_keys().size(), 2);
  ASSERT_EQ(snapshot->gaps.size(), 1);
  EXPECT_THAT(snapshot->gaps[0].str(), testing::StartsWith("VerticalPodAutoscaler shop/odd: "));
}

TEST(Snapshot, GoesOnWithoutAForbiddenKindAndNamesThePermission) {
  const auto snapshot =
      snapshot_of_shop({{"/api/v1/nodes?limit=500", refusal_by_rbac()},
                        {"/apis/batch/v1/namespaces/shop/jobs?limit=500", refusal_by_rbac()}});
  ASSERT_TRUE(snapshot);
  EXPECT_EQ(snapshot->gap_in(kube::kinds::pod), nullptr);
  EXPECT_EQ(snapshot->gap_in(kube::kinds::node)->missing->str(), "list nodes across the cluster");
  EXPECT_EQ(snapshot->gap_in(kube::kinds::job)->str(),
            "you lack permission to list jobs.batch in the namespace shop, so the pods of Jobs are "
            "not found");
}

TEST(Snapshot, ForbiddenKindsOfWorkloadShareASentence) {
  const auto snapshot =
      snapshot_of_shop({{"/api/v1/namespaces/shop/pods?limit=500", refusal_by_rbac()},
                        {"/apis/batch/v1/namespaces/shop/jobs?limit=500", refusal_by_rbac()},
                        {"/apis/batch/v1/namespaces/shop/cronjobs?limit=500", refusal_by_rbac()}});
  ASSERT_TRUE(snapshot);
  EXPECT_THAT(
      sentences_on(snapshot->gaps),
      testing::ElementsAre(
          "you lack permission to list pods in the namespace shop, so no pod is known",
          "you lack permission to list jobs.batch, cronjobs.batch in the namespace shop, so their "
          "pods are not found"));
}

TEST(Snapshot, IsIncompleteOnlyWithoutSomethingThatItsObjectsDependOn) {
  const auto is_complete_without = [](const std::string& path) {
    const auto snapshot = snapshot_of_shop({{vpas_of_shop, {.status = 200, .body = R"({"items":[
             {"metadata":{"namespace":"shop","name":"web"},
              "spec":{"targetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"}}}]})"}},
                                            {path, refusal_by_rbac()}});
    EXPECT_EQ(snapshot.value().gaps.size(), 1) << path;
    return is_complete_despite(snapshot->gaps);
  };
  for (const auto* const path : {"/api/v1/nodes?limit=500", "/api/v1/namespaces/shop",
                                 "/apis/batch/v1/namespaces/shop/jobs?limit=500"})
    EXPECT_TRUE(is_complete_without(path)) << path;
  for (const auto* const path : {"/api/v1/namespaces/shop/pods?limit=500",
                                 "/api/v1/namespaces/shop/resourcequotas?limit=500",
                                 "/apis/apps/v1/namespaces/shop/deployments?limit=500"})
    EXPECT_FALSE(is_complete_without(path)) << path;
}

TEST(Snapshot, IsIncompleteIfAnUnreadScaleMayHideACustomTargetsPods) {
  ScriptedTransport::Script script{
      {vpas_of_shop, {.status = 200, .body = R"({"items":[
           {"metadata":{"namespace":"shop","name":"birds"},
            "spec":{"targetRef":{"apiVersion":"zoo.io/v1","kind":"Flock","name":"birds"}}}]})"}},
      {"/apis/zoo.io", {.status = 200, .body = R"({"versions":[{"version":"v1"}]})"}},
      {"/apis/zoo.io/v1", {.status = 200, .body = R"({"resources":[
           {"name":"flocks","kind":"Flock","namespaced":true},{"name":"flocks/scale","kind":"Scale"}]})"}},
      {"/apis/zoo.io/v1/namespaces/shop/flocks/birds/scale", refusal_by_rbac()}};
  const auto hidden = snapshot_of_shop(script).value().gaps;
  ASSERT_FALSE(is_complete_despite(hidden));
  EXPECT_THAT(hidden.back().str(),
              testing::EndsWith("the pods of the VPA shop/birds are not found"));

  script["/api/v1/namespaces/shop/pods?limit=500"] = {.status = 200, .body = R"({"items":[
      {"metadata":{"namespace":"shop","name":"one","ownerReferences":[
          {"apiVersion":"zoo.io/v1","kind":"Flock","name":"birds","controller":true}]}}]})"};
  const auto owned = snapshot_of_shop(script).value().gaps;
  EXPECT_EQ(owned.size(), 1);
  EXPECT_TRUE(is_complete_despite(owned));
}

TEST(Snapshot, FailsIfALaterPageOfAListIsRefused) {
  const std::string pods = "/api/v1/namespaces/shop/pods?limit=500";
  const auto snapshot = snapshot_of_shop({
      {pods, {.status = 200, .body = R"({"metadata":{"continue":"2"},"items":[
          {"metadata":{"namespace":"shop","name":"web"}}]})"}},
      {pods + "&continue=2", {.status = 410, .body = R"({"message":"too old"})"}},
  });
  ASSERT_FALSE(snapshot);
  EXPECT_EQ(snapshot.error().message, "cannot list pods in the namespace shop: HTTP 410: too old");
}

TEST(Snapshot, FailsIfTheServerIsOutOfReachOrAListIsCutShort) {
  const std::vector<std::pair<kube::Response, std::string>> cases{
      {{.failure = kube::Failure::unsent, .body = "connection refused"}, "connection refused"},
      {{.status = 401}, "log in again"},
      {{.status = 403, .body = R"({"message":"User \"bob\" cannot impersonate resource"})"},
       "you lack permission to impersonate"},
      {{.status = 200, .body = R"({"items":[{"metadata")"}, "the list is incomplete"}};
  for (const auto& [response, cause] : cases) {
    const auto snapshot = snapshot_of_shop({{vpas_of_shop, response}});
    ASSERT_FALSE(snapshot);
    EXPECT_THAT(snapshot.error().message, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace plumb::cli
