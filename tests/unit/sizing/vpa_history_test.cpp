#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::amounts;
using objects::mebibytes;
using objects::new_year;
using objects::quantity;
using objects::spelled;
using testing::IsEmpty;
using testing::SizeIs;

class Histories : public testing::Test, public objects::HistoryCase {
 protected:
  void SetUp() override {
    run("web-0");
    observe();
  }

  kube::ContainerPolicy& policy() {
    if (vpa.spec.policies.empty()) vpa.spec.policies.push_back({.container = Name{"*"}});
    return vpa.spec.policies.front();
  }

  /// In weights of a window that ends a day after New Year.
  double windows() const {
    const auto saved = peaks().save();
    return saved.total_weight *
           std::exp2(to_seconds(saved.reference.value() - (new_year + 24h)) / 86400);
  }

  std::size_t top_bucket() const { return peaks().save().buckets.back().index; }
};

TEST_F(Histories, RecommendNothingForAResourceWithoutData) {
  EXPECT_EQ(targets(), "");
  EXPECT_FALSE(use("web-0", "/"));
  use("web-0", "500m/");
  EXPECT_EQ(targets(), "app 587m/");
}

TEST_F(Histories, KeepWhatTheStatusSaysOfAResourceWithoutDataWithinThePolicy) {
  vpa.status.recommendation = {{Name{"app"}, amounts("2/3Gi")}};
  policy().max_allowed = amounts("/1Gi");
  observe();
  EXPECT_EQ(targets(), "app 2/1Gi");
  use("web-0", "500m/");
  EXPECT_EQ(targets(), "app 587m/1Gi");
}

TEST_F(Histories, CountASampleOnceEvenAcrossARestart) {
  EXPECT_TRUE(use("web-0", "500m/500Mi"));
  EXPECT_FALSE(use("web-0", "500m/500Mi"));
  save();
  restart();
  EXPECT_FALSE(use("web-0", "500m/500Mi"));
  EXPECT_EQ(container().sample_count(), 1);
}

TEST_F(Histories, CountOnePeakForEachWindowEvenIfItOpensAtZero) {
  for (const auto* usage : {"/0", "/500Mi", "/100Mi"}) {
    use("web-0", usage);
    now += 1h;
  }
  EXPECT_EQ(targets(), "app /628694953");
  EXPECT_EQ(windows(), 1);
  now = new_year + 24h;
  use("web-0", "/100Mi");
  EXPECT_EQ(windows(), 1 + 2);
}

TEST_F(Histories, BumpAnOomByTheRatioOrTheMinimumWithoutCompounding) {
  const auto bump = [&](Amount request) {
    now += 1min;
    return observe({oom("web-0", request)}).bumps.at(0).peak;
  };
  EXPECT_EQ(bump(mebibytes(100)), mebibytes(200));
  EXPECT_EQ(bump(mebibytes(100)), mebibytes(200));
  use("web-0", "/1000Mi");
  EXPECT_EQ(bump(mebibytes(100)), mebibytes(1200));
  EXPECT_EQ(bump(mebibytes(100)), mebibytes(1200));
  EXPECT_EQ(recommender->urgency(), SaveUrgency::urgent);
}

TEST_F(Histories, CountAnOomOfAPodThatIsGoneOrFromBeforeTheWindow) {
  const auto early = oom("web-0", mebibytes(1000));
  now += 1min;
  use("web-0", "/10Mi");
  EXPECT_THAT(observe({early}).bumps, SizeIs(1));
  EXPECT_EQ(top_bucket(), bucket_of(Resource::memory, mebibytes(1200)));
  EXPECT_THAT(observe({oom("gone", mebibytes(2000))}).bumps, SizeIs(1));
  EXPECT_EQ(top_bucket(), bucket_of(Resource::memory, mebibytes(2400)));
}

TEST_F(Histories, CountAnOomThatAPodShowsOnceWhoeverLeads) {
  auto& killed = run("web-1");
  killed.spec = objects::requirements("/1000Mi");
  killed.oom_kill = {now - 1min, now, {mebibytes(1000)}};
  EXPECT_THAT(observe({oom("web-1", mebibytes(1000))}).bumps, SizeIs(1));
  EXPECT_THAT(restart().bumps, SizeIs(1)) << "it had not been saved";
  save();
  EXPECT_THAT(restart().bumps, IsEmpty());
  EXPECT_EQ(windows(), 1);
}

TEST_F(Histories, OutliveTheirPodsAndTarget) {
  use("web-0", "500m/500Mi");
  pods.clear();
  now += 24h * 30;
  observe();
  recommender->add_samples({}, now);
  save();
  restart();
  EXPECT_EQ(targets(), "app 587m/628694953");
  EXPECT_THAT(container().memory().open_windows().named, IsEmpty());
}

TEST_F(Histories, LoseTheirConfidenceOverAGapThatLeavesThemNoWeightWhoeverLeads) {
  const auto upper_bound_after = [this](Duration gap) {
    for (int minute = 0; minute < 3 * 24 * 60; ++minute) {
      use("web-0", "500m/4Gi");
      now += 1min;
    }
    now += gap;
    use("web-0", "500m/300Mi");
    save();
    restart();
    return amount_in(recommender->estimate().at(0).upper_bound, Resource::memory);
  };
  EXPECT_LT(upper_bound_after(24h), mebibytes(8192));
  EXPECT_GT(upper_bound_after(24h * 21), mebibytes(8192));
}

TEST_F(Histories, ForgetARemovedContainerAndItsCheckpointByTheNewestSample) {
  use("web-0", "1m/1Mi", "old");
  use("web-0", "1m/1Mi");
  save();
  restart();
  now += 24h * 8;
  recommender->add_samples({}, now);
  EXPECT_EQ(targets(), "app 25m/250Mi; old 12m/125Mi");
  use("web-0", "1m/1Mi");
  recommender->add_samples({}, now);
  EXPECT_EQ(targets(), "app 25m/250Mi");
  save();
  EXPECT_FALSE(stored.contains(Name{"old"}));
}

TEST_F(Histories, KeepAContainerThatAPodHasHoweverOldItsSamples) {
  run("web-0", "quiet");
  observe();
  use("web-0", "1m/1Mi", "quiet");
  now += 24h * 30;
  use("web-0", "1m/1Mi");
  recommender->add_samples({}, now);
  EXPECT_EQ(targets(), "app 12m/125Mi; quiet 12m/125Mi");
}

TEST_F(Histories, GiveARenamedContainerThePodsWholeMinimumEvenWithoutPods) {
  use("web-0", "1m/1Mi");
  now += 10min;
  run("web-1", "renamed");
  observe();
  use("web-1", "1m/1Mi", "renamed");
  EXPECT_EQ(targets(), "app 25m/250Mi; renamed 25m/250Mi");
  pods.clear();
  save();
  restart();
  EXPECT_THAT(targets(), testing::EndsWith("renamed 25m/250Mi"));
}

TEST_F(Histories, NeitherWriteToACheckpointThatTheyCannotReadNorLowerATargetBesideIt) {
  vpa.status.recommendation = {
      {.container = Name{"app"}, .target = amounts("1/4Gi"), .uncapped_target = amounts("1/4Gi")}};
  for (const auto* content :
       {R"("status":{"version":"v4"})", R"("status":{"version":"v3","totalSamplesCount":"many"})",
        R"("metadata":{"annotations":{"plumb.vpa/open-windows":"{\"version\":2}"}})",
        R"("metadata":{"annotations":{"plumb.vpa/adaptive":"{\"version\":2}"}})"}) {
    SCOPED_TRACE(content);
    const auto bad = store(
        fmt::format(R"({{"spec":{{"vpaObjectName":"web","containerName":"app"}},{}}})", content));
    EXPECT_THAT(restart().rejected, testing::ElementsAre(bad));
    EXPECT_THAT(observe().rejected, IsEmpty());
    use("web-0", "2/100Mi");
    EXPECT_EQ(targets(), "app 2406m/4Gi");
    EXPECT_THAT(recommender->take_writes(now), IsEmpty());
    EXPECT_EQ(recommender->recommend().conditions.at(0).type, "CheckpointUnreadable");
  }
  stored.clear();
  observe();
  EXPECT_THAT(recommender->recommend().conditions, IsEmpty());
  EXPECT_EQ(recommender->take_writes(now).at(0).stored, nullptr);
}

TEST_F(Histories, ReportADamagedAnnotationAndReplaceIt) {
  const auto damaged = store(R"({"metadata":{"annotations":{"plumb.vpa/open-windows":"{"}},
                                 "spec":{"vpaObjectName":"web","containerName":"app"}})");
  EXPECT_THAT(observe().rejected, testing::ElementsAre(damaged));
  use("web-0", "500m/");
  EXPECT_EQ(recommender->take_writes(now).at(0).stored, damaged);
}

TEST_F(Histories, AdoptACheckpointThatAppearsLateAndKeepTheirOwnPeaks) {
  objects::HistoryCase other;
  other.observe();
  for (int i = 0; i < 100; ++i, other.now += 1min) other.use("web-0", "500m/100Mi");
  other.save();
  now = other.now;
  use("web-0", "1m/500Mi");
  stored = other.stored;
  observe();
  EXPECT_EQ(targets(), "app 587m/628694953");
  EXPECT_EQ(windows(), 1);
}

TEST_F(Histories, KnowTheirOwnWriteWhenItsReplyWasLost) {
  use("web-0", "500m/500Mi");
  const auto write = recommender->take_writes(now).at(0);
  recommender->note_save(write.container, SaveUrgency::routine);
  now += 1min;
  use("web-0", "500m/500Mi");
  const auto landed = store(objects::checkpoint_text(write.container, write.history.value()));
  observe();
  EXPECT_EQ(container().sample_count(), 2);
  EXPECT_EQ(windows(), 1);
  EXPECT_EQ(recommender->take_writes(now).at(0).stored, landed);
}

TEST_F(Histories, HurryToSaveOnlyWhatRaisesTheMemoryTarget) {
  const auto urgency_after = [&](std::string_view usage) {
    save();
    now += 1min;
    use("web-0", usage);
    recommender->estimate();
    return recommender->urgency();
  };
  EXPECT_EQ(urgency_after("1/500Mi"), SaveUrgency::prompt);
  EXPECT_EQ(urgency_after("2/400Mi"), SaveUrgency::routine);
  EXPECT_EQ(urgency_after("2/900Mi"), SaveUrgency::prompt);
  save();
  EXPECT_THAT(recommender->take_writes(now), IsEmpty());
}

TEST_F(Histories, InheritEarlierUsageUnlessACheckpointCoversIt) {
  WorkloadHistory earlier;
  earlier[Name{"app"}].add({kube::pod_id("web-0"), Name{"app"}, now, {Amount{500}, mebibytes(500)}},
                           rules.history);
  now += 1min;
  use("web-0", "500m/100Mi");
  recommender->inherit(earlier);
  EXPECT_EQ(targets(), "app 587m/628694953");
  EXPECT_NEAR(windows(), 1, 0.001);
  save();
  recommender->inherit(earlier);
  EXPECT_EQ(container().sample_count(), 2);
}

TEST_F(Histories, HumanizeMemoryUpwardsToWholeBytes) {
  use("web-0", "/500Mi");
  rules.humanize_memory = true;
  EXPECT_EQ(targets(), "app /628705199") << "599.58Mi";
  rules.round_up_to.memory = mebibytes(64);
  EXPECT_EQ(targets(), "app /640Mi");
}

TEST_F(Histories, GiveWholeCpusOnlyWithBothTheFlagAndTheAnnotation) {
  use("web-0", "500m/");
  vpa.annotations = {{"vpa-post-processor.kubernetes.io/app_integerCPU", "true"}};
  observe();
  EXPECT_EQ(targets(), "app 587m/");
  rules.whole_cpus_on_request = true;
  observe();
  const auto entry = recommender->estimate().at(0);
  for (const auto& figure : {entry.target, entry.lower_bound, entry.uncapped_target}) {
    EXPECT_EQ(spelled(figure), "1/");
  }
  vpa.annotations = {{"vpa-post-processor.kubernetes.io/app_integerCPU", "True"}};
  observe();
  EXPECT_EQ(targets(), "app 587m/");
}

TEST_F(Histories, CapByThePolicyElseByTheGlobalMaximum) {
  use("web-0", "500m/500Mi");
  rules.max_allowed = amounts("400m/400M");
  const std::vector<std::array<std::string_view, 3>> cases{{"/", "/", "app 400m/400M"},
                                                           {"/", "550m/", "app 550m/400M"},
                                                           {"/", "0/", "app 587m/400M"},
                                                           {"2/1Gi", "0/", "app 2/400M"}};
  for (const auto& [least, most, expected] : cases) {
    policy().min_allowed = amounts(least);
    policy().max_allowed = amounts(most);
    observe();
    EXPECT_EQ(targets(), expected);
    EXPECT_EQ(spelled(recommender->estimate().at(0).uncapped_target), "587m/628694953");
  }
}

TEST_F(Histories, FollowThePresentOverridesAndOnlyBehindTheirGate) {
  const auto bump = [&] {
    now += 1min;
    return observe({oom("web-0", mebibytes(100))}).bumps.at(0).peak;
  };
  policy().overrides = {.oom_bump_ratio = quantity("3")};
  EXPECT_EQ(bump(), mebibytes(200));
  gates.per_vpa_config = true;
  EXPECT_EQ(bump(), mebibytes(300));
  policy().overrides = {.oom_min_bump = quantity("1Gi")};
  EXPECT_EQ(bump(), mebibytes(1124));
  policy().overrides = {.memory_window = 3600s, .memory_window_count = 2};
  EXPECT_EQ(bump(), mebibytes(200));
  EXPECT_EQ(rules.history_for(vpa.spec, Name{"app"}).memory_window, 1h);
  EXPECT_EQ(rules.history_for(vpa.spec, Name{"app"}).windows_kept, 2);
}

}  // namespace
}  // namespace plumb::sizing
