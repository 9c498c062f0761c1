#include <random>

#include <gmock/gmock.h>

#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/recommender/estimator_factories.hpp"
#include "sizing/settings/estimator_names.hpp"
#include "sizing/status/status.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;
using testing::AllOf;
using testing::Ge;
using testing::Le;

using Sizes = PerResource<Amount>;
using UsageAt = std::function<Sizes(Duration)>;

UsageAt steady(std::int64_t millicores = 500, std::int64_t memory = 1000) {
  return [=](Duration) { return Sizes{{millicores}, mebibytes(memory)}; };
}

/// For one hour in six it uses twice the CPU, and 1000Mi instead of 200Mi.
Sizes spiky(Duration age) {
  return age / 1h % 6 == 3 ? Sizes{{1000}, mebibytes(1000)} : Sizes{{500}, mebibytes(200)};
}

struct AdaptiveCase : objects::HistoryCase {
  explicit AdaptiveCase(std::string_view estimator = "adaptive", int replicas = 1) {
    for (int pod = 0; pod < replicas; ++pod) run(fmt::format("web-{}", pod));
    choose(estimator);
  }

  void choose(std::string_view estimator) {
    vpa.annotations = {{"plumb.vpa/estimator", estimator}};
    observe();
  }

  /// Gives how often the target changed.
  int play(Duration span, const UsageAt& usage, Duration interval = 15min) {
    int changes = 0;
    auto before = target();
    for (const auto end = now + span; now < end; now += interval) {
      const auto used = usage(now - objects::new_year);
      for (const auto& [name, pod] : pods) {
        add({kube::pod_id(name), Name{"app"}, now, {used.cpu, used.memory}});
      }
      const auto after = target();
      changes += std::exchange(before, after) != after ? 1 : 0;
    }
    return changes;
  }

  Sizes figure(kube::ResourceList kube::ContainerRecommendation::* which) {
    const auto all = recommender->estimate();
    if (all.empty()) return {};
    return {amount_in(all[0].*which, Resource::cpu), amount_in(all[0].*which, Resource::memory)};
  }
  Sizes target() { return figure(&kube::ContainerRecommendation::target); }
  Sizes lower() { return figure(&kube::ContainerRecommendation::lower_bound); }

  const AdaptiveState& state() const {
    return dynamic_cast<const AdaptiveEstimator&>(*container().estimator).state();
  }

  std::string stored_text() const {
    return objects::checkpoint_text(Name{"app"}, stored.at(Name{"app"})->history);
  }
};

TEST(Adaptive, LeavesTheFirstDayToTheHistogram) {
  AdaptiveCase ours;
  AdaptiveCase theirs{"histogram"};
  ours.play(23h, spiky);
  theirs.play(23h, spiky);
  EXPECT_EQ(ours.recommender->estimate(), theirs.recommender->estimate());
  EXPECT_EQ(theirs.container().estimator,
            make_estimator(Estimator::histogram, theirs.container(), {}))
      << "histogram has no state, so every container shares one object";
}

TEST(Adaptive, GivesLittleHeadroomToSteadyUsageAndMoreToSpiky) {
  AdaptiveCase calm;
  calm.play(72h, steady());
  EXPECT_THAT(calm.target().cpu, AllOf(Ge(Amount{515}), Le(Amount{560})));
  EXPECT_THAT(calm.target().memory, AllOf(Ge(mebibytes(1030)), Le(mebibytes(1090))));
  AdaptiveCase wild;
  wild.play(72h, spiky);
  EXPECT_GT(wild.target().memory, mebibytes(1200));
}

TEST(Adaptive, HoldsStillThroughNoiseAndFollowsARealChange) {
  AdaptiveCase it;
  std::seed_seq seed{7};
  std::mt19937 random{seed};
  const auto noisy = [&](Duration) {
    const auto noise = static_cast<std::int64_t>(random() % 40);
    return Sizes{{480 + noise}, mebibytes(980 + noise)};
  };
  it.play(48h, noisy);
  EXPECT_EQ(it.play(96h, noisy), 0);

  EXPECT_EQ(it.play(30min, steady(2000)), 1);
  EXPECT_GE(it.target().cpu, Amount{1900});
  it.play(96h, noisy);
  EXPECT_LT(it.target().cpu, Amount{600});
}

TEST(Adaptive, ResizesForABurstOfCpuOnlyIfTheNextReadStillShowsIt) {
  AdaptiveCase it;
  const auto idle = steady(0);
  it.play(48h, idle, 5min);
  EXPECT_EQ(it.play(5min, steady(200), 5min), 0);
  EXPECT_GE(CpuCost(it.state(), Amount{25}).cheapest(), Amount{180});
  EXPECT_EQ(it.play(12h, idle, 5min), 0);

  EXPECT_EQ(it.play(10min, steady(200), 5min), 1);
  EXPECT_GE(it.target().cpu, Amount{180});
  it.play(6h, idle, 5min);
  EXPECT_EQ(it.target().cpu, Amount{25});
}

TEST(Adaptive, ResizesForASmallerSavingOfMemoryThanOfCpu) {
  const auto changes_after = [](const UsageAt& lower) {
    AdaptiveCase it;
    it.play(48h, steady(), 1h);
    return it.play(24h * 40, lower, 1h);
  };
  EXPECT_GT(changes_after(steady(500, 900)), 0);
  EXPECT_EQ(changes_after(steady(450, 1000)), 0);
  EXPECT_GT(changes_after(steady(350, 1000)), 0);
}

TEST(Adaptive, RaisesMemoryAndItsLowerBoundAtTheFirstOverrunAndSavesThatSoon) {
  AdaptiveCase it;
  it.play(48h, steady());
  it.save();
  it.play(1min, steady(500, 1100), 1min);
  EXPECT_GE(it.lower().memory, mebibytes(1100));
  EXPECT_EQ(it.recommender->urgency(), SaveUrgency::prompt);
}

TEST(Adaptive, NeverTakesBackMemoryThatIsStillInUse) {
  for (const auto high : {1000, 2000, 4000}) {
    for (const auto hours_between : {1, 3}) {
      AdaptiveCase it;
      it.play(24h * 21, steady(500, 500), 1h);
      for (int hour = 0; hour < 96; ++hour) {
        it.play(1h, steady(500, hour % hours_between == 0 ? high : 500));
        ASSERT_GE(it.target().memory, mebibytes(high)) << hours_between << " h, at " << hour;
      }
    }
  }
}

TEST(Adaptive, ShrinksNoPodOnAFewSamplesThatAreDaysApart) {
  AdaptiveCase it;
  it.play(10min, steady(), 1min);
  it.now += 72h;
  it.play(1min, steady(), 1min);
  EXPECT_GT(it.figure(&kube::ContainerRecommendation::upper_bound).memory, mebibytes(100'000));
}

TEST(Adaptive, GivesTheSameTargetsAtAnyIntervalAndForAnyNumberOfReplicas) {
  const auto targets = [](Duration interval, int replicas) {
    AdaptiveCase it{"adaptive", replicas};
    it.play(48h, spiky, interval);
    return it.target();
  };
  const auto usual = targets(5min, 1);
  EXPECT_EQ(targets(5min, 20), usual);
  for (const Duration interval : {Duration{30s}, Duration{1h}}) {
    const auto other = targets(interval, 1);
    EXPECT_EQ(other.cpu, usual.cpu);
    EXPECT_LE(std::abs(other.memory.value - usual.memory.value), usual.memory.value / 25);
  }
}

TEST(Adaptive, CoversTheHungriestReplicasMemory) {
  AdaptiveCase it{"adaptive", 10};
  it.play(48h, steady());
  it.use("web-7", "500m/3Gi");
  EXPECT_GE(it.target().memory, mebibytes(3072));
}

TEST(Adaptive, RemembersAJobThatRunsOnceAMonth) {
  AdaptiveCase it;
  for (int month = 0; month < 3; ++month) {
    it.play(2h, steady(2000, 4000));
    it.now += 24h * 30;
  }
  it.play(6h, steady(2000, 300));
  EXPECT_GE(it.target().memory, mebibytes(4000));
}

TEST(Adaptive, DoesNotResizeOneResourceForASavingThatPolicyForbidsInTheOther) {
  AdaptiveCase it;
  it.vpa.spec.policies = {{.container = Name{"*"}, .min_allowed = objects::amounts("4/")}};
  it.observe();
  it.play(48h, steady());
  EXPECT_EQ(it.play(24h, steady(3000, 970)), 0);
  EXPECT_GE(it.figure(&kube::ContainerRecommendation::uncapped_target).cpu, Amount{3000});
}

TEST(Adaptive, IsAtLeastAsUrgentAsTheHistogramAfterAnOom) {
  for (const int replicas : {1, 30}) {
    AdaptiveCase ours{"adaptive", replicas};
    AdaptiveCase theirs{"histogram", replicas};
    for (auto* const it : {&ours, &theirs}) {
      it->play(72h, steady(), 1h);
      it->observe({it->oom("web-0", mebibytes(4000))});
    }
    EXPECT_EQ(ours.recommender->urgency(), SaveUrgency::urgent);
    EXPECT_GE(ours.lower().memory, mebibytes(4800));
    for (int hour = 0; hour < 96; ++hour) {
      ASSERT_GE(ours.target().memory, theirs.target().memory) << hour;
      ASSERT_GE(ours.lower().memory, theirs.lower().memory) << hour;
      for (auto* const it : {&ours, &theirs}) it->play(1h, steady(), 1h);
      ours.save();
      ours.restart();
    }
  }
}

TEST(Adaptive, GoesOnAfterARestartAsIfThereHadBeenNone) {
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

TEST(Adaptive, StartsFromAHistogramsCheckpointAndLeavesOneBehind) {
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

TEST(Adaptive, StartsAgainFromHistoryThatArrivesLate) {
  AdaptiveCase earlier{"histogram"};
  earlier.play(96h, steady(2000, 4000));
  AdaptiveCase it;
  it.now = earlier.now;
  it.play(1min, steady(), 1min);
  it.recommender->inherit(earlier.recommender->history().usage());
  EXPECT_GE(it.target().cpu, Amount{2000});
  EXPECT_GE(it.target().memory, mebibytes(4000));
}

TEST(Adaptive, KeepsItsLargestStateUnderTwoKibibytes) {
  AdaptiveCase it;
  it.play(24h * 30, steady(5'000'000, 90'000'000), 3h);
  it.observe({it.oom("web-0", mebibytes(90'000'000))});
  it.save();
  const auto& saved = it.stored.at(Name{"app"})->history;
  ASSERT_TRUE(saved.estimator_state);
  const auto state = decode_adaptive(saved.estimator_state->text).value();
  EXPECT_EQ(state.cpu_long.by_level.size(), ShortfallCurve::most_levels);
  EXPECT_EQ(state.memory.days.size(), MemoryDays::most_days);
  auto without = saved;
  without.estimator_state = {};
  EXPECT_LE(it.stored_text().size() - objects::checkpoint_text(Name{"app"}, without).size(), 2048);
}

/// Stores `text` as the annotation of a checkpoint with this history, and reads it back.
std::optional<AdaptiveState> state_read_from(std::string_view text, kube::SavedHistory history) {
  history.estimator_state = Boxed{kube::EstimatorState{Name{"adaptive"}, std::string{text}}};
  const auto read = objects::checkpoint_from(objects::checkpoint_text(Name{"app"}, history));
  const auto& state = read->history.estimator_state;
  return state ? decode_adaptive(state->text) : std::nullopt;
}

/// Two days of 40m to 60m and 500Mi. Stored text must keep its meaning when constants change.
TEST(Adaptive, GoesOnFromAStateOfVersionOne) {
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
  kube::SavedHistory written{.saved_at = saved_at, .sample_count = 192};
  set_estimator_state(written, Name{"adaptive"}, encode_adaptive(*state));
  EXPECT_EQ(written.estimator_state->text, text);
  AdaptiveEstimator estimator{*state};
  estimator.add({{}, Name{"app"}, saved_at, {Amount{40}, mebibytes(500)}});
  estimator.update({}, false);
  EXPECT_EQ(estimator.state().target, (Sizes{{60}, {560988160}}));
}

TEST(Adaptive, IgnoresAStateThatIsStaleOrDamaged) {
  AdaptiveCase it;
  it.play(30h, spiky);
  it.save();
  auto saved = it.stored.at(Name{"app"})->history;
  const auto text = saved.estimator_state->text;
  EXPECT_TRUE(state_read_from(text, saved));
  for (std::size_t at = 0; at < text.size(); ++at) {
    EXPECT_FALSE(state_read_from(text.substr(0, at), saved));
    auto altered = text;
    altered[at] = '9';
    if (auto state = state_read_from(altered, saved)) {
      AdaptiveEstimator estimator{*state};
      estimator.add({{}, Name{"app"}, it.now, {Amount{700}, mebibytes(700)}});
      estimator.update({}, false);
      EXPECT_GE(estimator.estimate_by_cost(Resource::memory).value().target, mebibytes(700))
          << altered;
    }
  }
  ++saved.sample_count;
  EXPECT_FALSE(state_read_from(text, saved));
}

TEST(Adaptive, StartsFromTheHistogramsIfItsStateIsDamaged) {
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

TEST(Adaptive, ExplainsItselfDownToTheTarget) {
  AdaptiveCase it;
  it.play(48h, steady());
  it.play(3h, steady(460));
  it.observe({it.oom("web-0", mebibytes(1000))});
  const auto target = it.target();
  Derivation steps;
  it.recommender->estimate(&steps);
  Sizes reached;
  for (const auto& step : steps)
    reached[step.resource] = step.target.value_or(reached[step.resource]);
  EXPECT_EQ(reached, target);
  for (const std::string_view kind : {"usage", "cheapest", "recentPeak", "oomBump", "afterOom"}) {
    EXPECT_GT(std::ranges::count(steps, kind, &DerivationStep::kind), 0) << kind;
  }
}

TEST(Estimators, AreChosenByAnnotationThenByFlagAndAnUnknownOneIsACondition) {
  const VpaFlags flags{.default_estimator = Estimator::adaptive};
  EXPECT_EQ(objects::resolved_view({}).settings->recommender.estimator, Estimator::histogram);
  EXPECT_EQ(objects::resolved_view({}, flags).settings->recommender.estimator, Estimator::adaptive);
  const auto naming = [&](std::string_view estimator) {
    return objects::resolved_view({.annotations = {{"plumb.vpa/estimator", estimator}}}, flags);
  };
  const auto opted_out = naming("histogram").settings;
  EXPECT_EQ(opted_out->recommender.estimator, Estimator::histogram);
  EXPECT_TRUE(opted_out->problems.empty());

  const auto typo = naming("adaptiv");
  EXPECT_EQ(typo.settings->recommender.estimator, Estimator::histogram);
  const auto status = with_part({}, recommender_part(typo, {}, {}), {});
  EXPECT_THAT(status.conditions,
              testing::Contains(testing::Field(&kube::Condition::type, Name{"UnknownEstimator"})));
  EXPECT_EQ(with_part(status, {}, {}).conditions.size(), 0);
}

}  // namespace
}  // namespace plumb::sizing
