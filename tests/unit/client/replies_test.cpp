#include <gmock/gmock.h>

#include "kube/client/discovery.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/usage_requests.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::must;

std::string spelled_usage(const std::vector<ContainerUsage>& usage) {
  const auto figure = [](std::optional<Amount> amount) {
    return amount ? std::to_string(amount->value) : "none";
  };
  std::string text;
  for (const auto& [pod, container, at, used] : usage) {
    text += fmt::format("{} {} at {}: {} {};", pod.name, container, at.time_since_epoch() / 1s,
                        figure(used.cpu), figure(used.memory));
  }
  return text;
}

TEST(Refusals, ComeWithARemedyOnlyWhereOneIsKnown) {
  const std::vector<std::tuple<int, std::string, const Kind*, std::string>> cases{
      {401, "Unauthorized", &kinds::pod, "check the credentials that Plumb was given"},
      {403, R"({"message":"User \"x\" cannot list resource"})", &kinds::job,
       "grant Plumb's user list on jobs.batch"},
      {403, R"({"message":"exceeded quota"})", &kinds::pod, "HTTP 403: exceeded quota"},
      {404, "404 page not found\n", &kinds::vpa, "install it with kubectl apply -f deploy/crds"},
      {404, R"({"message":"gone","details":{"name":"web"}})", &kinds::vpa, "HTTP 404: gone"},
      {404, "", &kinds::pod_metrics, "the API metrics.k8s.io is missing; install metrics-server"},
      {404, "", &kinds::external_metrics, "install a metrics adapter"},
      {503, "", &kinds::pod_metrics, "see kubectl get apiservice v1beta1.metrics.k8s.io"}};
  for (const auto& [status, body, kind, ending] : cases) {
    EXPECT_THAT(describe({.status = status, .body = body}, *kind, "list"),
                testing::EndsWith(ending));
  }
}

TEST(Refusals, AreOneShortLineWhateverTheBody) {
  EXPECT_EQ(describe(Response{.status = 502, .body = "<p>\nBad</p>\r\n"}), "HTTP 502: <p> Bad</p>");
  EXPECT_EQ(status_of({.status = 502, .body = std::string(9000, 'x')}).message.size(), 1000);
  EXPECT_EQ(describe(Response{.failure = Failure::timed_out, .body = "too slow"}), "too slow");
}

TEST(Discovery, FindsAKindInItsOwnGroupWithThePreferredVersionFirst) {
  EXPECT_EQ(group_path({}), "/api");
  EXPECT_EQ(group_version_path(Name{"a.io/.."}, "v1?"), "/apis/a.io%2F../v1%3F");
  EXPECT_THAT(must(parse_group_versions(R"({"kind":"APIVersions","versions":["v1"]})")),
              testing::ElementsAre("v1"));
  EXPECT_THAT(must(parse_group_versions(R"({"versions":[{"version":"v1"},{"version":"v2"}],
                                            "preferredVersion":{"version":"v2"}})")),
              testing::ElementsAre("v2", "v1"));
  constexpr std::string_view resources = R"({"resources":[
    {"name":"shards/status","kind":"Shard"},{"name":"shards","kind":"Shard"}]})";
  EXPECT_EQ(must(parse_served_kind(resources, "v1", Name{"Shard"})).value().plural, "shards");
  EXPECT_FALSE(must(parse_served_kind(resources, "v1", Name{"Other"})));
  EXPECT_FALSE(parse_served_kind("<html>", "v1", Name{"Shard"}));
}

TEST(Discovery, ReadsAScaleAtAPathThatNoNameCanLeave) {
  EXPECT_EQ(custom_object_path(Name{"shop"}, {Name{"a.io"}, Name{"Shard"}, Name{"../x"}},
                               {"v1", "shards"}, "scale"),
            "/apis/a.io/v1/namespaces/shop/shards/..%2Fx/scale");
  EXPECT_EQ(must(parse_scale(R"({"spec":{"replicas":3},"status":{"selector":"a=b"}})")),
            (Scale{3, Name{"a=b"}}));
}

TEST(PodMetrics, SkipWhatIsMissingOrNegativeAndEveryPodThatIsUnreadable) {
  PodMetricsReader reader;
  ASSERT_TRUE(reader.consume(R"({"items":[
    {"metadata":{"namespace":"shop","name":"bad"},"timestamp":"1970-01-01T00:00:09Z","containers":[
      {"name":"app","usage":{"cpu":"1"}},{"name":"logs","usage":{"cpu":"much"}}]},
    {"metadata":{"name":"undated"},"containers":[{"name":"app","usage":{"cpu":"1"}}]},
    {"metadata":{"name":"a"},"timestamp":"1970-01-01T00:00:09Z","containers":[
      {"name":"app","usage":{"cpu":"1n","memory":"1Ki"}},{"name":"logs","usage":{"cpu":"-1"}}]}]})"));
  EXPECT_EQ(spelled_usage(reader.take()), "a app at 9: 1 1024;a logs at 9: none none;");
  EXPECT_THAT(reader.first_unreadable().value().message, testing::StartsWith("pod shop/bad: cpu"));
}

TEST(ExternalMetrics, AreAskedForOnePodAndJoinedByContainer) {
  const ObjectKey pod{Name{"shop"}, Name{"a"}};
  EXPECT_EQ(external_metric_path("CPU/used", pod, Name{"tier=x,app=y"}),
            "/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/cpu%2Fused"
            "?labelSelector=app%3Dy%2Cpod%3Da%2Ctier%3Dx");
  std::vector<ContainerUsage> usage;
  ASSERT_TRUE(parse_external_metrics(R"({"items":[
    {"metricLabels":{"name":"app"},"timestamp":"1970-01-01T00:00:09Z","value":"1"},
    {"metricLabels":{"name":"app"},"timestamp":"1970-01-01T00:00:09Z","value":"250m"},
    {"metricLabels":{"name":"logs"},"timestamp":"1970-01-01T00:00:09Z","value":"2"},
    {"metricLabels":{},"value":"7"}]})",
                                     pod, Resource::cpu, "name", usage));
  ASSERT_TRUE(parse_external_metrics(
      R"({"items":[{"metricLabels":{"name":"app"},"timestamp":"1970-01-01T00:00:08Z","value":"1k"}]})",
      pod, Resource::memory, "name", usage));
  EXPECT_EQ(spelled_usage(usage), "a app at 9: 250 1000;a logs at 9: 2000 none;");
}

}  // namespace
}  // namespace plumb::kube
