#include "sizing/proportional/rule_fit.hpp"

#include <random>

#include <gmock/gmock.h>

#include "kube/base/json.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/proportional/peaks_by_size.hpp"
#include "sizing/proportional/settled_use.hpp"
#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;

/// An add-on whose true need is known, and the recommender that watches it.
class LearnedAddOn : public objects::HistoryCase {
 public:
  explicit LearnedAddOn(std::uint32_t seed = 1) : random_(seed) {
    vpa.annotations = {{kube::proportional_annotation, "learn"}};
    start("leader");
  }

  double between(double least, double most) {
    return least + (most - least) * static_cast<double>(random_() % 10'001) / 10'000;
  }

  void start(std::string_view pod) {
    pods.erase(std::string{pod});
    run(pod).restarts = ++starts_;
    pods.at(std::string{pod}).ready_since = now;
    leaked = 0;
  }

  ClusterSize size_with(std::int64_t nodes) const { return {{nodes, {}, pods_at(nodes)}}; }

  double need(Resource resource, const ClusterSize& size) const {
    return base[resource] + per_node[resource] * static_cast<double>(*size[Unit::node]) +
           per_pod[resource] * static_cast<double>(*size[Unit::pod]);
  }

  void hold(std::int64_t nodes, int reads) { hold(size_with(nodes), reads); }

  /// Each read shows the usage at the size of the read before.
  void hold(const ClusterSize& size, int reads) {
    for (int read = 0; read < reads; ++read) {
      now += 1min;
      leaked += leak_per_read;
      const auto earlier = std::exchange(cluster_size, size).value_or(size);
      kept = std::max(need(Resource::memory, earlier), kept * keeps_share);
      observe();
      std::vector<Sample> samples;
      for (const auto& [name, pod] : pods) {
        const double share = name == "leader" ? 1 : 0.3;
        const auto noisy = [&](double amount) {
          return truncated(share * amount * between(1 - noise, 1 + noise));
        };
        samples.push_back({id_of(pod),
                           Name{"app"},
                           now,
                           {noisy(need(Resource::cpu, earlier)), noisy(kept + leaked)}});
      }
      recommender->add_samples(samples, now);
    }
  }

  /// As `explain` reads it, from the stored text.
  const kube::UsageBySize& record() {
    save();
    return *stored.at(Name{"app"})->history.usage_by_size;
  }

  std::optional<ProportionalRule> fitted(Resource resource = Resource::memory) {
    return fit_rule(entries_to_fit(settled_use(record())), resource, rules.margin);
  }

  std::string rule_text(Resource resource = Resource::memory) {
    const auto rule = fitted(resource);
    return rule ? print_rule(*rule) : "";
  }

  /// The rule's amount divided by the need.
  double ratio_at(const ProportionalRule& rule, Resource resource, const ClusterSize& size) const {
    return static_cast<double>(amount_at({{}, resource, rule}, size).value) / need(resource, size);
  }

  static constexpr double mebibyte = 1 << 20;
  PerResource<double> base{100, 250 * mebibyte};
  PerResource<double> per_node{1, 6 * mebibyte};
  PerResource<double> per_pod;
  std::function<std::int64_t(std::int64_t)> pods_at = [](std::int64_t) { return 40; };
  double noise = 0;
  double leak_per_read = 0;
  double leaked = 0;
  /// How much of its memory the process still has at the next read, when it needs less.
  double keeps_share = 0;
  double kept = 0;

 private:
  std::mt19937 random_;
  std::uint16_t starts_ = 0;
};

TEST(RuleFit, NeedsThreeSizesOfThreeReadsTheLargestTwiceTheSmallest) {
  LearnedAddOn it;
  for (const auto nodes : {10, 14, 19}) it.hold(nodes, 3);
  EXPECT_EQ(it.rule_text(), "");
  it.hold(500, 2);
  EXPECT_EQ(it.rule_text(), "");
  it.hold(500, 1);
  EXPECT_EQ(it.rule_text(), "{base: 288Mi, perNode: 7066Ki}");
  EXPECT_EQ(it.rule_text(Resource::cpu), "{base: 115m, perNode: 1.15m}");

  LearnedAddOn two_sizes;
  for (const auto nodes : {100, 105, 95, 500, 510}) two_sizes.hold(nodes, 5);
  EXPECT_EQ(two_sizes.fitted(), std::nullopt);
}

TEST(RuleFit, CoversTheNeedAtEverySizeWithAtMost35PercentToSpare) {
  for (std::uint32_t seed = 1; seed <= 150; ++seed) {
    LearnedAddOn it{seed};
    it.base = {it.between(20, 500), it.between(50, 1000) * LearnedAddOn::mebibyte};
    it.per_node = {it.between(0, 5), it.between(0, 30) * LearnedAddOn::mebibyte};
    it.pods_at = [each = static_cast<std::int64_t>(it.between(0, 30))](std::int64_t nodes) {
      return 20 + each * nodes;
    };
    it.noise = it.between(0, 0.06);
    it.keeps_share = seed % 2 == 0 ? 0.9 : 0;
    if (seed % 3 == 0) it.start("standby");
    // A leak from the start, or one that begins after the surge.
    const double leak = it.need(Resource::memory, it.size_with(10)) * it.between(0.01, 0.05);
    if (seed % 5 == 0) it.leak_per_read = leak;
    it.hold(10, 100);
    for (const auto nodes : {50, 120, 250, 500, 200, 30, 10})
      it.hold(nodes, static_cast<int>(it.between(3, 12)));
    if (seed % 5 == 1) {
      it.hold(10, 90);
      it.leak_per_read = leak;
      it.hold(10, 200);
    }
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, it.rule_text()));
    ASSERT_EQ(it.record().leak.has_value(), it.leak_per_read > 0);
    if (it.leak_per_read > 0) {
      EXPECT_NEAR(static_cast<double>(it.record().leak->per_hour.value), 60 * leak, 12 * leak);
    }
    for (const auto resource : all_resources) {
      const auto rule = it.fitted(resource).value();
      for (std::int64_t nodes = 10; nodes <= 500; nodes += 10) {
        ASSERT_THAT(it.ratio_at(rule, resource, it.size_with(nodes)),
                    testing::AllOf(testing::Ge(1), testing::Le(1.35)))
            << name_of(resource) << " at " << nodes;
      }
    }
  }
}

TEST(RuleFit, TellsNodesFromPodsWhereTheyVaryApart) {
  LearnedAddOn it;
  it.per_pod.memory = LearnedAddOn::mebibyte / 4;
  it.per_node.cpu = 0;
  it.per_pod.cpu = 0.1;
  for (const auto nodes : {20, 100, 400}) {
    for (const auto pods : {500, 2000, 8000}) it.hold({{nodes, {}, pods}}, 70);
  }
  EXPECT_EQ(it.rule_text(), "{base: 288Mi, perNode: 7066Ki, perPod: 295Ki}");
  EXPECT_EQ(it.rule_text(Resource::cpu), "{base: 115m, perPod: 0.115m}");
}

TEST(RuleFit, MemoryThatIsLeftOverWhileTheClusterShrinksSlowlyIsLeftOut) {
  LearnedAddOn it;
  for (const auto nodes : {10, 100, 500}) it.hold(nodes, 3);
  it.keeps_share = 1;
  for (int nodes = 490; nodes >= 250; nodes -= 10) it.hold(nodes, 2);
  EXPECT_LT(it.ratio_at(it.fitted().value(), Resource::memory, it.size_with(250)), 1.35);
}

TEST(RuleFit, EachShrinkHasItsOwnHourToReleaseMemory) {
  LearnedAddOn it;
  for (const auto nodes : {10, 100, 500}) it.hold(nodes, 3);
  const auto before = it.rule_text();
  it.hold(300, 56);
  it.keeps_share = 1;
  it.hold(10, 30);
  EXPECT_EQ(it.rule_text(), before);
}

TEST(RuleFit, AnOomKillIsNoUsage) {
  LearnedAddOn it;
  for (const auto nodes : {10, 100, 500}) it.hold(nodes, 3);
  const auto before = it.rule_text();
  it.observe({it.oom("leader", mebibytes(8000))});
  it.hold(500, 3);
  EXPECT_EQ(it.rule_text(), before);
}

TEST(Leak, ASlowOneIsFoundAndARestartDoesNotPutItIntoTheFit) {
  LearnedAddOn it;
  it.noise = 0.03;
  for (const auto nodes : {2, 5, 10}) it.hold(nodes, 10);
  it.leak_per_read = 2 * LearnedAddOn::mebibyte / 60;
  it.hold(10, 4 * 24 * 60);
  ASSERT_TRUE(it.record().leak);
  EXPECT_NEAR(static_cast<double>(it.record().leak->per_hour.value) / LearnedAddOn::mebibyte, 2,
              0.3);
  it.leak_per_read = 0;
  it.start("leader");
  it.hold(10, 3 * 24 * 60);
  EXPECT_FALSE(it.record().leak);
  EXPECT_LT(it.ratio_at(it.fitted().value(), Resource::memory, it.size_with(10)), 1.35);
}

TEST(Leak, OneThatIsFoundLateIsTakenOutOfTheEarlierSizesToo) {
  LearnedAddOn it;
  it.leak_per_read = 15 * LearnedAddOn::mebibyte;
  for (const auto nodes : {10, 30}) it.hold(nodes, 8);
  it.hold(70, 20);
  for (const bool has_restarted : {false, true}) {
    for (const auto nodes : {10, 70}) {
      EXPECT_NEAR(it.ratio_at(it.fitted().value(), Resource::memory, it.size_with(nodes)), 1.2,
                  0.06)
          << has_restarted;
    }
    it.start("leader");
    it.hold(70, 5);
  }
}

TEST(Leak, GrowthThatEndsIsNeed) {
  LearnedAddOn it;
  it.leak_per_read = 20 * LearnedAddOn::mebibyte;
  it.hold(10, 20);
  it.leak_per_read = 0;
  it.hold(10, 60);
  EXPECT_FALSE(it.record().leak);
  EXPECT_EQ(settled_use(it.record()).at(0).used.memory, mebibytes(310 + 400));
}

TEST(Leak, NoiseAStepAWarmUpAndAGrowingClusterAreNone) {
  const auto finds_leak = [](const std::function<void(LearnedAddOn&, int)>& before_read) {
    LearnedAddOn it;
    it.cluster_size = it.size_with(100);
    for (int read = 0; read < 2000; ++read) {
      before_read(it, read);
      it.hold(*it.cluster_size, 1);
      if (find_condition(it.recommender->recommend().conditions, "LikelyLeak")) return true;
    }
    return false;
  };
  EXPECT_FALSE(finds_leak([](auto& it, int) { it.noise = 0.2; }));
  EXPECT_FALSE(finds_leak([](auto& it, int read) { it.leaked = read < 300 ? 0 : 1e9; }));
  EXPECT_FALSE(
      finds_leak([](auto& it, int read) { it.leaked = 1e9 * (1 - std::exp(-read / 4.0)); }));
  EXPECT_FALSE(
      finds_leak([](auto& it, int read) { it.cluster_size = it.size_with(100 + read / 3); }));
}

TEST(UsageRecord, StaysSmallWhateverTheClusterDoesAndSurvivesAFailover) {
  LearnedAddOn it;
  for (int turn = 0; turn < 600; ++turn) {
    const auto count = [&](double most) {
      return static_cast<std::int64_t>(std::exp(it.between(0, std::log(most))));
    };
    it.hold({{count(5000), count(500'000), count(150'000), count(300'000)}}, 3);
    it.now += 61min;
  }
  const auto record = it.record();
  EXPECT_LT(kube::encode_usage_by_size(record).dump().size(), 24U * 1024);
  EXPECT_GT(range_of(settled_use(record), Unit::node).largest, 4000);
  it.restart();
  it.hold(*it.cluster_size, 1);
  EXPECT_EQ(it.record().settled, record.settled);

  it.vpa.annotations = {};
  it.hold(10, 1);
  it.save();
  EXPECT_FALSE(it.stored.at(Name{"app"})->history.usage_by_size);
}

TEST(UsageRecord, ADamagedOneIsReportedAndLosesNothingElse) {
  LearnedAddOn it;
  it.hold(10, 5);
  it.save();
  auto object = nlohmann::json::parse(kube::encode_checkpoint(*it.stored.at(Name{"app"})));
  auto& text = object["metadata"]["annotations"][kube::usage_by_size_annotation];
  auto record = nlohmann::json::parse(text.get<std::string>());
  record["settled"] = {{-1}};
  text = record.dump();
  it.store(object.dump());
  EXPECT_THAT(it.restart().rejected, testing::SizeIs(1));
  it.hold(10, 3);
  EXPECT_EQ(it.container().sample_count(), 8);
  EXPECT_THAT(settled_use(it.record()), testing::SizeIs(1));
}

TEST(UsageRecord, OneWithATimeInTheFutureStartsAgain) {
  LearnedAddOn it;
  it.hold(10, 5);
  it.save();
  auto history = it.stored.at(Name{"app"})->history;
  history.usage_by_size->leak = {.began = it.now + 24h * 365 * 100};
  it.store(objects::checkpoint_text(Name{"app"}, history));
  it.restart();
  it.hold(10, 20);
  EXPECT_FALSE(it.record().leak);
}

TEST(UsageRecord, IsSavedWhileTheHistoryComesFromPrometheus) {
  LearnedAddOn it;
  it.rules.saves_history = false;
  for (const auto nodes : {10, 100, 500}) it.hold(nodes, 3);
  EXPECT_NE(it.fitted(), std::nullopt);
}

TEST(UsageRecord, HistoryFromBeforeItCountsAtEverySize) {
  LearnedAddOn it;
  const auto annotations = std::exchange(it.vpa.annotations, {});
  it.hold(100, 5);
  it.vpa.annotations = annotations;
  it.hold(500, 5);
  it.hold(10, 70);
  EXPECT_EQ(most_used_at(it.record(), Resource::memory, {{10}}, it.now), mebibytes(850));
  EXPECT_EQ(most_used_at(it.record(), Resource::memory, {{400}}, it.now), std::nullopt);
}

}  // namespace
}  // namespace plumb::sizing
