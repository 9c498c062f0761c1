#include "cli/report/ranking.hpp"

#include <random>

#include <gmock/gmock.h>

#include "sizing/base/conditions.hpp"
#include "sizing/history/container_history.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::objects {
namespace {

using testing::ElementsAre;

cli::report::Ranking rank(std::vector<cli::Subject> subjects) {
  return cli::report::rank_workloads(std::move(subjects), {}, {.of = {{0.04}, {0.005}}}, new_year);
}

/// A VPA whose pods have the one container `app`.
struct Ranked {
  explicit Ranked(std::string_view name, std::string_view ns = "shop")
      : vpa{.meta = {.key = {Name{ns}, Name{name}}}} {}

  Ranked& aiming_at(std::string_view target, std::string_view lower_bound = "") {
    vpa.status.recommendation = {{Name{"app"}, amounts(target), amounts(lower_bound)}};
    return *this;
  }

  Ranked& running(std::string_view resources, int count = 1,
                  const std::function<void(kube::Pod&)>& change = {}) {
    kube::Pod pod{.containers = {{Name{"app"}, requirements(resources)}},
                  .phase = kube::PodPhase::running};
    if (change) change(pod);
    for (int i = 0; i < count; ++i) group.pods.push_back(shared(pod));
    return *this;
  }

  /// Each is used by a pod of its own, whose window is still open.
  Ranked& having_used(const std::vector<std::string_view>& samples) {
    sizing::ContainerHistory history{Name{"app"}};
    std::uint64_t pod = 0;
    for (const auto sample : samples) {
      const auto used = amounts(sample);
      history.add({kube::PodId{++pod},
                   Name{"app"},
                   new_year,
                   {amount_in(used, Resource::cpu), amount_in(used, Resource::memory)}},
                  {});
    }
    checkpoints = {checkpoint_from(checkpoint_text(Name{"app"}, history.save(new_year)))};
    return *this;
  }

  cli::Subject subject() const {
    static const auto settings = shared(Settings{.recommender = RecommenderSettings{}});
    return {shared(sizing::VpaView{.vpa = shared(vpa),
                                   .groups = {group},
                                   .limits = shared(sizing::NamespaceLimits{}),
                                   .checkpoints = checkpoints,
                                   .keeps_sizes = true}),
            settings};
  }

  Ranked& watched_for(Duration span) {
    checkpoints = {shared(kube::Checkpoint{
        .container = Name{"app"}, .history = {.evidence = {{span, new_year - span, new_year}}}})};
    return *this;
  }

  cli::report::WorkloadSummary summary() const { return rank({subject()}).workloads.at(0); }

  kube::Vpa vpa;
  sizing::PodGroup group;
  std::vector<kube::CheckpointPtr> checkpoints;
};

/// Requested, waste and shortfall.
std::string spelled_totals(const PerResource<cli::report::RequestTotals>& totals) {
  const auto part = [&](Amount cli::report::RequestTotals::* which) {
    return fmt::format("{}/{}", kube::quantity_of(Resource::cpu, totals.cpu.*which),
                       kube::quantity_of(Resource::memory, totals.memory.*which));
  };
  return fmt::format("{} {} {}", part(&cli::report::RequestTotals::requested),
                     part(&cli::report::RequestTotals::waste),
                     part(&cli::report::RequestTotals::shortfall));
}

std::string spelled_risks(const cli::report::WorkloadSummary& workload) {
  std::vector<std::string> each;
  each.reserve(workload.risks.size());
  for (const auto& risk : workload.risks)
    each.push_back(fmt::format("{} {}", risk.reason(), risk.score()));
  return fmt::to_string(fmt::join(each, ", "));
}

TEST(Ranking, WasteAndShortfallAreSummedOverPodsWithoutCancelling) {
  const auto web = Ranked{"web"}.aiming_at("200m/1Gi").running("1/512Mi", 2).running("50m/3Gi");
  EXPECT_EQ(spelled_totals(web.summary().totals), "2050m/4Gi 1600m/2Gi 150m/1Gi");
  EXPECT_EQ(web.summary().containers.at(0).resources.cpu.request, Amount{50});
}

TEST(Ranking, OnlyWhatIsInForceAndMeantToStayIsWaste) {
  using Change = std::function<void(kube::Pod&)>;
  const std::vector<std::pair<Change, std::string>> rows{
      {[](auto& pod) { pod.phase = kube::PodPhase::succeeded; }, "0/0 0/0 0/0"},
      {[](auto& pod) { pod.meta.deleting = true; }, "0/0 0/0 0/0"},
      {[](auto& pod) { pod.containers.edit()[0].role = kube::ContainerRole::init; }, "0/0 0/0 0/0"},
      {[](auto& pod) { pod.containers.edit()[0].name = Name{"unsized"}; }, "3/3Gi 0/0 0/0"},
      {[](auto& pod) { pod.containers.edit()[0].applied = requirements("2/2Gi"); },
       "2/2Gi 1/1Gi 0/0"},
      {[](auto& pod) { pod.pod_level = shared(requirements("/8Gi")); }, "3/3Gi 2/0 0/0"},
      {[](auto& pod) { pod.annotations = {{"vpaCpuStartupBoost/app", "{}"}}; }, "3/3Gi 0/2Gi 0/0"},
  };
  for (const auto& [change, expected] : rows) {
    const auto web = Ranked{"web"}.aiming_at("1/1Gi").running("3/3Gi", 1, change);
    EXPECT_EQ(spelled_totals(web.summary().totals), expected);
  }
}

TEST(Ranking, RiskIsReadFromUsageAgainstRequestsAndLimits) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"600m/600Mi 2/1Gi", ""},
      {"500m/500Mi", ""},
      {"600m/300Mi", "MemoryAboveRequest 55"},
      {"50m/600Mi", "CpuAboveRequest 30"},
      {"520m/520Mi 520m/520Mi", "MemoryNearLimit 80, CpuNearLimit 40"},
      {"/", "NoMemoryRequest 65, NoCpuRequest 30"},
  };
  for (const auto& [resources, expected] : rows) {
    const auto web = Ranked{"web"}.running(resources).having_used({"100m/100Mi", "500m/500Mi"});
    EXPECT_EQ(spelled_risks(web.summary()), expected) << resources;
  }
}

TEST(Ranking, WithoutHistoryTheLowerBoundStandsInForUsage) {
  auto web = Ranked{"web"}.aiming_at("1/1Gi", "500m/500Mi").running("500m/400Mi");
  EXPECT_EQ(spelled_risks(web.summary()), "MemoryBelowLowerBound 45");
  EXPECT_EQ(spelled_risks(web.having_used({"100m/100Mi"}).summary()), "");
}

TEST(Ranking, TheMinimumIsNoRisk) {
  EXPECT_EQ(spelled_risks(
                Ranked{"web"}.aiming_at("25m/250Mi", "25m/250Mi").running("10m/128Mi").summary()),
            "");
}

TEST(Ranking, SavingsAreNetAndNeedADayOfHistory) {
  auto web = Ranked{"web"}.aiming_at("1/3Gi").running("2/1Gi", 2);
  EXPECT_EQ(web.summary().savings.net().rounded(), 0);
  EXPECT_EQ(web.watched_for(23h).summary().savings.net().rounded(), 0);
  EXPECT_TRUE(web.summary().lacks_history());
  const auto savings = web.watched_for(24h).summary().savings;
  EXPECT_EQ(savings.decreases.rounded(), 58.4);
  EXPECT_EQ(savings.net().rounded(), 43.8);
}

TEST(Ranking, ShowsRollbacksAndHpaConflicts) {
  auto web = Ranked{"web"}.running("1/1Gi");
  web.vpa.status.conditions = {sizing::condition("HpaConflict", true),
                               sizing::condition("LowConfidence", true),
                               sizing::condition("DecreaseRolledBack", true)};
  using cli::report::Notice;
  EXPECT_THAT(web.summary().notices,
              ElementsAre(testing::Field(&Notice::reason, "HpaConflict"),
                          testing::Field(&Notice::reason, "DecreaseRolledBack")));
}

TEST(Prices, AreReadAndSpelled) {
  cli::report::Prices prices;
  for (const auto* const text :
       {"", "0.04", "cpu=-1", "cpu=nan", "cpu=inf", "gpu=1", "cpu=0,04", "cpu=$1"})
    EXPECT_FALSE(cli::report::Prices{}.read_flag(text)) << text;
  ASSERT_TRUE(prices.read_flag("memory = 0.01"));
  EXPECT_EQ(prices.spell(prices.monthly(Resource::memory, mebibytes(-1024000))), "-$7,300.00");
  EXPECT_EQ(prices.spell({-0.001}), "$0.00");
  prices.currency = "EUR";
  EXPECT_FALSE(prices.are_in_own_currency());
}

TEST(Ranking, AnOomKillIsTheGravestRiskForADay) {
  const auto killed = [](Duration ago) {
    const auto kill = [&](kube::Pod& pod) {
      pod.containers.edit()[0].oom_kill = {{}, new_year - ago};
    };
    return spelled_risks(Ranked{"web"}.running("/1Gi", 1, kill).running("/1Gi").summary());
  };
  EXPECT_EQ(killed(23h), "OomKilled 100, NoCpuRequest 30");
  EXPECT_EQ(killed(25h), "NoCpuRequest 30");
}

TEST(Ranking, AKillThatEndedItsPodIsStillARisk) {
  const auto fail = [](kube::Pod& pod) {
    pod.containers.edit()[0].oom_kill = {{}, new_year - 1h};
    pod.phase = kube::PodPhase::failed;
  };
  const auto job = Ranked{"job"}.running("1/1Gi", 3, fail).summary();
  EXPECT_EQ(spelled_risks(job), "OomKilled 100");
  EXPECT_EQ(job.pods, 0);
}

TEST(Ranking, ACoreRanksWithFourGibibytesAndRiskHasAnOrderOfItsOwn) {
  const auto ranked = rank({Ranked{"memory"}.aiming_at("1/1Gi").running("/6Gi").subject(),
                            Ranked{"fitting", "blog"}.aiming_at("1/1Gi").running("1/").subject(),
                            Ranked{"cpu", "blog"}.aiming_at("1/1Gi").running("2/1Gi").subject(),
                            Ranked{"many"}.aiming_at("1/1Gi").running("1100m/1Gi", 20).subject()});
  std::vector<std::string> names;
  names.reserve(ranked.workloads.size());
  for (const auto& workload : ranked.workloads) names.push_back(workload.vpa().meta.key.name.str());
  EXPECT_THAT(names, ElementsAre("many", "memory", "cpu", "fitting"));
  EXPECT_THAT(ranked.by_risk, ElementsAre(3, 1));
  EXPECT_EQ(ranked.namespaces.at(0).first, "shop");
  EXPECT_EQ(spelled_totals(ranked.namespaces.at(1).second.totals), "3/1Gi 1/0 0/1Gi");
  EXPECT_EQ(spelled_totals(ranked.total.totals), "25/27Gi 3/5Gi 1/1Gi");
  EXPECT_EQ(ranked.total.at_risk, 2);
}

TEST(Ranking, APodOfTwoVpasCountsOnceUnderTheOneThatControlsIt) {
  auto older = Ranked{"older"}.aiming_at("1/1Gi").running("2/2Gi", 3);
  auto newer = Ranked{"newer"}.aiming_at("1/1Gi");
  newer.vpa.meta.created = new_year;
  for (const std::string_view controller : {"", "newer"}) {
    older.group.controlled_by = Name{controller};
    newer.group = older.group;
    const auto ranked = rank({newer.subject(), older.subject()});
    EXPECT_EQ(ranked.total.pods, 3);
    EXPECT_EQ(ranked.workloads.at(1).note,
              fmt::format("Pods counted under the VPA {}", controller.empty() ? "older" : "newer"));
  }
}

TEST(Ranking, AbsurdQuantitiesDoNotOverflowTheSums) {
  const auto giant = Ranked{"giant"}.aiming_at("-5/1").running("9e26/9e26", 2000).summary();
  EXPECT_EQ(giant.totals.cpu.waste, Amount{std::int64_t{1} << 53});
  EXPECT_EQ(giant.totals.memory.shortfall, Amount{});
}

TEST(Ranking, AContainerAtItsRecommendedSizeIsNeverAtRisk) {
  std::mt19937_64 random{1};
  std::lognormal_distribution<double> spread{5, 1};
  for (int round = 0; round < 50; ++round) {
    sizing::ContainerHistory history{Name{"app"}};
    for (int day = 0; day < 100; ++day) {
      const PerResource<std::optional<Amount>> used{Amount{std::llround(spread(random))},
                                                    mebibytes(std::llround(spread(random)))};
      history.add({kube::PodId{1}, Name{"app"}, new_year + day * 24h, used}, {});
    }
    const auto usage = [&](Resource resource) {
      return cli::report::usage_distribution(history.save(new_year), resource);
    };
    const cli::report::ContainerSummary sized{
        .resources = {{.request = history.cpu().percentile(0.9), .usage = usage(Resource::cpu)},
                      {.request = history.memory().histogram({}).percentile(0.9),
                       .usage = usage(Resource::memory)}}};
    EXPECT_TRUE(cli::report::risks_of(sized, new_year).empty()) << "round " << round;
  }
}

}  // namespace
}  // namespace plumb::objects
