#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "kube/base/nearest.hpp"
#include "kube/base/readable.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

TEST(NearestNames, AreThoseThatASlipOrAPartPointsTo) {
  const std::array<std::string_view, 5> real{"web", "wed", "istio-proxy", "first", "db"};
  const std::vector<std::pair<std::string, std::string_view>> rows{
      {"wbe", "web"},
      {"WEB", "web"},
      {"frist", "first"},
      {"wex", "web"},
      {"proxy", "istio-proxy"},
      {"web-server", "web"},
      {"cache", "none"},
      {"", "none"},
      {std::string(1 << 20, 'x'), "none"}};
  for (const auto& [typed, meant] : rows) {
    EXPECT_EQ(nearest(typed, real).value_or("none"), meant) << typed.substr(0, 20);
  }
  EXPECT_EQ(nearest("web", {}), std::nullopt);
}

TEST(ReadableQuantities, RoundOnlyMemoryThatNobodyWouldHaveWritten) {
  const std::vector<std::pair<std::string_view, std::string_view>> rows{
      {"628694953", "599.6Mi"}, {"262144k", "250Mi"}, {"1500Mi", "1500Mi"}, {"1G", "1G"},
      {"12884901889", "12Gi"},  {"0", "0"},           {"-99999", "-99999"}};
  for (const auto& [exact, shown] : rows) {
    EXPECT_EQ(readable(Resource::memory, objects::must(Quantity::parse(exact))), shown);
  }
  EXPECT_EQ(readable(Resource::cpu, Amount{123'456}), "123456m");
}

TEST(NodeNames, MayBeLongerThanTheValueOfALabel) {
  const Name name{std::string(60, 'n') + ".compute.internal"};
  const auto allows = [&](std::string_view op) {
    return Placement{Name{fmt::format(R"({{"terms": [{{"matchFields":
        [{{"key": "metadata.name", "operator": "{}", "values": ["{}"]}}]}}]}})",
                                      op, name)}}
        .allows({.meta = {.key = {.name = name}}});
  };
  EXPECT_TRUE(allows("In"));
  EXPECT_FALSE(allows("NotIn"));
}

TEST(Overdrafts, ConcernOnlyThePodsThatDrawOnThem) {
  const auto quota = objects::must(parse_as<QuotaPtr>(kinds::quota, R"({"metadata": {"name": "q"},
      "status": {
        "hard": {"pods": "2", "count/pods": "3", "services": "1", "requests.cpu": "1",
                 "ephemeral-storage": "1Gi", "limits.ephemeral-storage": "1Gi",
                 "requests.example.com/gpu": "0"},
        "used": {"pods": "3", "count/pods": "3", "services": "2", "requests.cpu": "2",
                 "ephemeral-storage": "2Gi", "limits.ephemeral-storage": "2Gi",
                 "requests.example.com/gpu": "1"}}})"));
  const auto lines_for = [&](std::string_view requests) {
    const auto pod = objects::must(parse_as<PodPtr>(
        kinds::pod, fmt::format(R"({{"metadata": {{"name": "p"}}, "spec": {{"containers":
            [{{"name": "app", "resources": {{"requests": {{{}}}}}}}]}}}})",
                                requests)));
    std::vector<std::string> lines;
    for (const auto& exceeded_limit : quota->exceeded_limits) {
      if (draws_on(pod->other_claims, exceeded_limit)) lines.push_back(exceeded_limit.line.str());
    }
    return lines;
  };
  using testing::ElementsAre;
  EXPECT_THAT(lines_for(R"("cpu": "1")"), ElementsAre("pods"));
  EXPECT_THAT(lines_for(R"("ephemeral-storage": "1Gi", "example.com/gpu": "1")"),
              ElementsAre("pods", "ephemeral-storage", "requests.example.com/gpu"));
}

}  // namespace
}  // namespace plumb::kube
