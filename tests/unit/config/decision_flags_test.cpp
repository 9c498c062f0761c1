#include "config/decision_flags.hpp"

#include <gmock/gmock.h>

namespace plumb {
namespace {

Name stated_by(const Command& command, const std::vector<std::string>& words) {
  return parse_options(command, words, {}).value().value().settings.recommender->rules.stated_flags;
}

TEST(DecisionFlags, ReachTheCommandsWithoutAnySecret) {
  EXPECT_EQ(stated_by(all_in_one_command, {"--kube-api-qps=5"}), Name{});
  const auto stated = stated_by(
      all_in_one_command,
      {"--recommendation-margin-fraction=0.3", "--min-history=2h", "--feature-gates=InPlace=true",
       "--feature-gates=PerVPAConfig=true", "--storage=prometheus",
       "--prometheus-bearer-token=s3cret", "--prometheus-header=X-Key: s3cret",
       "--prometheus-address=http://ann:s3cret@host"});
  EXPECT_THAT(stated.str(), testing::Not(testing::HasSubstr("s3cret")));
  const std::vector<std::string> own{"--min-history=3h"};
  const auto settings = settings_with(sizing::decode_stated_flags(stated), own, {}).value();
  EXPECT_EQ(settings.recommender->rules.margin, 0.3);
  EXPECT_FALSE(settings.recommender->rules.saves_history);
  EXPECT_EQ(settings.gates, (sizing::FeatureGates{.in_place = true, .per_vpa_config = true}));
  EXPECT_EQ(settings.decreases.min_history, 3h);
}

TEST(DecisionFlags, OfTheSingleRoleHaveItsDefaults) {
  const auto stated = sizing::decode_stated_flags(stated_by(commands[1], {}));
  const auto rules = settings_with(stated, {}, {}).value().recommender->rules;
  EXPECT_FALSE(rules.caps_to_nodes || rules.history.young_pods_only_raise ||
               rules.oom_floor_lasts > 0s);
}

TEST(DecisionFlags, InAForgedStatusReadNoFileAndFailNoCommand) {
  const sizing::StatedFlags forged{.values = {{"storage", "prometheus"},
                                              {"prometheus-bearer-token-file", "/missing"},
                                              {"new-flag", "1"}}};
  EXPECT_FALSE(settings_with(forged, {}, {}).value().recommender->rules.saves_history);
  EXPECT_EQ(
      settings_with({.values = {{"min-history", "soon"}}}, {}, {}).value().decreases.min_history,
      24h);
}

TEST(SeedFlags, NeedAnAddressAndCheckpoints) {
  const auto error_of = [](const std::vector<std::string>& words) {
    const auto options = parse_options(all_in_one_command, words, {});
    return options ? fmt::to_string(fmt::join((*options)->notices, "")) : options.error().message;
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_of({"--seed-from-prometheus"}), HasSubstr("needs --prometheus-address"));
  EXPECT_THAT(error_of({"--seed-from-prometheus", "--storage=prometheus"}), HasSubstr("exclude"));
  EXPECT_THAT(error_of({"--prometheus-address=http://host"}), HasSubstr("has no effect"));
  EXPECT_THAT(error_of({"--prometheus-cluster-label=a b=c"}), HasSubstr("cluster=prod"));
  EXPECT_THAT(error_of({"--prometheus-header=A: s3cret\r\nB: c"}),
              testing::AllOf(HasSubstr("--prometheus-header"), Not(HasSubstr("s3cret"))));
}

}  // namespace
}  // namespace plumb
