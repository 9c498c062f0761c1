#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "sizing/recommender/recommend.hpp"
#include "tests/unit/sizing/estimators/adaptive_case.hpp"

namespace plumb::sizing::adaptive_cases {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

TEST(AdaptiveState, GoesOnAfterARestartAsIfThereHadBeenNone) {
  AdaptiveCase restarted;
  AdaptiveCase unbroken;
  for (int turn = 0; turn < 12; ++turn) {
    restarted.play(7h, spiky);
    unbroken.play(7h, spiky);
    restarted.save();
    restarted.restart();
    ASSERT_EQ(restarted.target(), unbroken.target()) << turn;
  }
}

TEST(AdaptiveState, StartsFromAHistogramsCheckpointAndLeavesOneBehind) {
  AdaptiveCase it{"histogram"};
  AdaptiveCase bystander{"histogram"};
  for (auto* const each : {&it, &bystander}) each->play(96h, steady());
  it.save();
  it.recommender.emplace(it.rules);
  it.choose("adaptive");
  EXPECT_THAT(it.target().cpu, AllOf(Ge(Amount{500}), Le(Amount{560})));
  EXPECT_THAT(it.target().memory, AllOf(Ge(mebibytes(1050)), Le(mebibytes(1250))));

  for (auto* const each : {&it, &bystander}) {
    each->play(48h, steady());
    each->save();
  }
  EXPECT_THAT(it.stored_text(), testing::HasSubstr("plumb.vpa/adaptive"));
  it.choose("histogram");
  EXPECT_EQ(it.target(), bystander.target());
  it.play(1h, steady());
  it.save();
  EXPECT_THAT(it.stored_text(), testing::Not(testing::HasSubstr("plumb.vpa/adaptive")));
}

TEST(AdaptiveState, StartsAgainFromHistoryThatArrivesLate) {
  AdaptiveCase earlier{"histogram"};
  earlier.play(96h, steady(2000, 4000));
  AdaptiveCase it;
  it.now = earlier.now;
  it.play(1min, steady(), 1min);
  it.recommender->inherit(earlier.recommender->history().usage());
  EXPECT_GE(it.target().cpu, Amount{2000});
  EXPECT_GE(it.target().memory, mebibytes(4000));
}

TEST(AdaptiveState, KeepsItsLargestStateUnderFourKibibytes) {
  AdaptiveCase it;
  it.play(24h * 30, steady(5'000'000, 90'000'000), 1h);
  it.observe({it.oom("web-0", mebibytes(90'000'000))});
  it.save();
  const auto& saved = it.stored.at(Name{"app"})->history;
  ASSERT_TRUE(saved.estimator_state);
  const auto state = decode_adaptive(saved.estimator_state->text).value();
  EXPECT_EQ(state.cpu.long_run.by_level.size(), ShortfallCurve::most_levels);
  EXPECT_EQ(state.memory.days.size(), MemoryHistory::most_days);
  EXPECT_EQ(state.memory.hours.sampled_hours(), HourlyPeaks::most_hours);
  auto without = saved;
  without.estimator_state = {};
  EXPECT_LE(it.stored_text().size() - objects::checkpoint_text(Name{"app"}, without).size(), 4096);
}

/// Stores `text` as the annotation of a checkpoint with this history, and reads it back.
std::optional<AdaptiveState> state_read_from(std::string_view text, kube::SavedHistory history) {
  history.estimator_state = Boxed{kube::EstimatorState{Name{"adaptive"}, std::string{text}}};
  const auto read = objects::checkpoint_from(objects::checkpoint_text(Name{"app"}, history));
  const auto& state = read->history.estimator_state;
  return state ? decode_adaptive(state->text) : std::nullopt;
}

/// Two days of 40m to 60m and 500Mi. Stored text must keep its meaning when constants change.
TEST(AdaptiveState, GoesOnFromAStateOfVersionOne) {
  constexpr std::string_view text =
      R"({"version":1,"saved":[1767398400,192],"target":[59,560988160],"regret":0,)"
      R"("settled":[1767397500,900],"lastOom":0,"cpuLong":[162876,50.02347,"///9bfrU+DP1jPLe8Cftae)"
      R"(qj59Tk/OIb3zDcPNk91jTTIM//zNPJmsZTwv6/m7wouKS1D62spfWd3pVXjEuCn3gsarBdlU5RPtAu0RTw"],)"
      R"("cpuRecent":[10843,50.5769,"///9dPri+Er1qvMD8FXtn+rh6BvlTOJ035PcqNmz1rTTqtCVzXTKRscMw8TAb)"
      R"(b0IuZK2DK7JpzWfRZbqjhKEo3p6bRpf7VCfQQcweBWt"],"today":[1767398400,96],)"
      R"("days":[1767225600,512000,10000,1767312000,512000,10000]})";
  const auto saved_at = objects::new_year + 48h;
  const auto state = state_read_from(text, {.saved_at = saved_at, .sample_count = 192});
  ASSERT_TRUE(state);
  EXPECT_EQ(state->in_force(), (Sizes{{59}, {560988160}}));
  EXPECT_NEAR(state->cpu.long_run.mean(), 50, 0.1);
  EXPECT_EQ(state->cpu.long_run.percentile(0.9), Amount{59});
  EXPECT_EQ(state->memory.held_peak(), mebibytes(500));

  const auto before = nlohmann::json::parse(text);
  const auto after = nlohmann::json::parse(encode_adaptive(*state));
  for (const auto* const field : {"target", "settled", "cpuLong", "cpuRecent", "today", "days"})
    EXPECT_EQ(after[field], before[field]) << field;
}

/// Has run for a week, and then restarts from the fields that release 0.1.0 wrote.
struct UpgradedCase : AdaptiveCase {
  UpgradedCase(const UsageAt& usage, const Sizes& old_target) {
    play(24h * 7, usage);
    auto saved = recommender->history().save(Name{"app"}, now).value();
    auto json = nlohmann::json::parse(encode_adaptive(state()));
    for (const auto* const field : {"histogram", "cpuHours", "memoryHours"}) json.erase(field);
    json["target"] = {old_target.cpu.value, old_target.memory.value};
    json["regret"] = 0.99;
    set_estimator_state(saved, Name{"adaptive"}, json.dump());
    store(objects::checkpoint_text(Name{"app"}, saved));
    restart();
  }
};

TEST(AdaptiveState, OfVersionOneKeepsItsTargetsWhileUsageStaysTheSame) {
  const std::array<std::pair<UsageAt, Sizes>, 4> cases{{{steady(), {{547}, mebibytes(1010)}},
                                                        {steady(), {{620}, mebibytes(1250)}},
                                                        {spiky, {{1070}, mebibytes(1020)}},
                                                        {spiky, {{1250}, mebibytes(1250)}}}};
  for (const auto& [usage, old_target] : cases) {
    UpgradedCase it{usage, old_target};
    for (int day = 0; day < 5; ++day) {
      ASSERT_EQ(it.target(), old_target) << day;
      ASSERT_EQ(it.play(24h, usage), 0) << day;
      it.save();
      it.restart();
    }
  }
}

TEST(AdaptiveState, OfVersionOneGivesUpItsTargetsWhenUsageCallsForIt) {
  constexpr Sizes old_target{{547}, mebibytes(1010)};
  UpgradedCase overrun{steady(), old_target};
  overrun.play(15min, steady(500, 1020));
  EXPECT_GE(overrun.lower().memory, mebibytes(1100));

  UpgradedCase short_of_cpu{steady(), {{400}, mebibytes(1010)}};
  short_of_cpu.play(2h, steady());
  EXPECT_GE(short_of_cpu.target().cpu, Amount{500});

  UpgradedCase dropped{steady(), old_target};
  dropped.play(72h, steady(200, 400));
  EXPECT_LE(dropped.target().cpu, Amount{250});
  EXPECT_LE(dropped.target().memory, mebibytes(480));
}

TEST(AdaptiveState, OfVersionOneKeepsATargetThatStillHasRoomButNotOneFarTooHigh) {
  constexpr Sizes roomy{{620}, mebibytes(1250)};
  UpgradedCase it{steady(), roomy};
  EXPECT_EQ(it.play(2h, steady(500, 1035)), 0);

  UpgradedCase oversized{steady(), {{2000}, mebibytes(3000)}};
  EXPECT_EQ(oversized.play(48h, steady()), 0);
  EXPECT_EQ(oversized.play(24h, steady()), 1);
  EXPECT_LE(oversized.target().cpu, Amount{600});
}

TEST(AdaptiveState, IgnoresAStateThatIsStaleOrDamaged) {
  AdaptiveCase it;
  it.play(30h, spiky);
  it.save();
  auto saved = it.stored.at(Name{"app"})->history;
  const auto text = saved.estimator_state->text;
  const auto processors = processors_for(Name{"app"}, 1, it.recommender->view(), it.rules);
  EXPECT_TRUE(state_read_from(text, saved));
  for (std::size_t at = 0; at < text.size(); ++at) {
    EXPECT_FALSE(state_read_from(text.substr(0, at), saved));
    auto altered = text;
    altered[at] = '9';
    if (auto state = state_read_from(altered, saved)) {
      AdaptiveEstimator estimator{*state};
      estimator.add({{}, Name{"app"}, it.now, {Amount{700}, mebibytes(700)}});
      estimator.update({it.container(), it.rules.history, processors});
      EXPECT_GE(estimator.state().in_force().memory, mebibytes(700)) << altered;
    }
  }
  ++saved.sample_count;
  EXPECT_FALSE(state_read_from(text, saved));
}

TEST(AdaptiveState, StartsFromTheHistogramsIfItsStateIsDamaged) {
  AdaptiveCase it;
  it.play(48h, steady());
  auto saved = it.recommender->history().save(Name{"app"}, it.now).value();
  const auto target_from_saved = [&] {
    it.store(objects::checkpoint_text(Name{"app"}, saved));
    EXPECT_THAT(it.restart().rejected, testing::IsEmpty());
    return it.target();
  };
  set_estimator_state(saved, Name{"adaptive"}, R"({"target":[]})");
  const auto after_damage = target_from_saved();
  EXPECT_GE(after_damage.memory, mebibytes(1000));
  saved.estimator_state = {};
  EXPECT_EQ(after_damage, target_from_saved());
}

}  // namespace
}  // namespace plumb::sizing::adaptive_cases
