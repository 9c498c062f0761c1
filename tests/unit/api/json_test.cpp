#include "kube/base/json.hpp"

#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

TEST(JsonNumbers, AreReadHoweverTheyAreSpelt) {
  const std::vector<std::pair<std::string, double>> numbers{
      {"65000000000000000000", 6.5e19},
      {"-65000000000000000000", -6.5e19},
      {"18446744073709551615", 0x1p64},
      {"6.5e+19", 6.5e19},
      {"1" + std::string(300, '0'), 1e300},
      {"1" + std::string(400, '0'), std::numeric_limits<double>::max()},
      {"-1e999", std::numeric_limits<double>::lowest()},
      {"1e-999", 0}};
  for (const auto& [text, value] : numbers) {
    const auto json = fmt::format(R"({{"a":"\"{0}","b":[true,{0}],"c":{0},"d":7}})", text);
    EXPECT_TRUE(read_json(json, [&, &text = text, &value = value](const Json& root) {
      EXPECT_EQ(root["c"].number(), value) << text;
      EXPECT_EQ(root["a"].text(), '"' + text);
      EXPECT_EQ(root["d"].integer(), 7);
    }));
  }
}

TEST(JsonNumbers, AreIntegersIfTheyAreWholeAndFit) {
  const auto integer = [](std::string_view text) {
    return decode(text, [](const Json& json) { return json.integer().value(); });
  };
  EXPECT_EQ(must(integer("1e4")), 10000);
  EXPECT_EQ(must(integer("9223372036854775807")), INT64_MAX);
  for (const auto* text : {"1.5", "9223372036854775808", "65000000000000000000"})
    EXPECT_EQ(error_of(integer(text)), "expected an integer") << text;
  for (const auto* text : {"[01]", "[1.]", "[1-2]", "[-]", "[065000000000000000000]"})
    EXPECT_THAT(error_of(integer(text)), testing::StartsWith("not JSON")) << text;
}

TEST(StoredQuotas, AreReadHoweverLargeOneOfTheirAmountsIs) {
  const auto quota =
      must(parse_as<QuotaPtr>(kinds::quota,
                              R"({"spec":{"hard":{"requests.cpu":"1","limits.memory":"1e40"}},
          "status":{"hard":{"requests.cpu":"1","limits.memory":"1e40"}}})"));
  EXPECT_EQ(amount_in(quota->hard.requests, Resource::cpu), Amount{1000});
  EXPECT_EQ(amount_in(quota->hard.limits, Resource::memory), Amount{INT64_MAX});
}

TEST(Targets, OfABuiltInKindAreFoundUnderAnyGroupThatNoCustomKindCanHave) {
  for (const auto* version : {"app/v1", "apps", "v1", "extensions/v1beta1", "apps.k8s.io/v1"})
    EXPECT_EQ(builtin_kind(ObjectRef::from(version, "Deployment", "web")), &kinds::deployment);
  EXPECT_EQ(builtin_kind(ObjectRef::from("apps.kruise.io/v1", "StatefulSet", "db")), nullptr);
}

}  // namespace
}  // namespace plumb::kube
