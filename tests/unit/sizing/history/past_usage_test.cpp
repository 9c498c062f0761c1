#include "sizing/past/past_usage.hpp"

#include <random>

#include <gmock/gmock.h>

#include "sizing/base/conditions.hpp"
#include "sizing/past/history_import.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::new_year;
using objects::shared;
namespace kinds = kube::kinds;

kube::ObjectRef past_ref(std::string_view kind, std::string_view name) {
  return {{}, Name{kind}, Name{name}};
}

PodOwners owners_among(const std::vector<std::pair<const kube::Kind*, std::string>>& workloads) {
  OwnerTree tree;
  for (const auto& [kind, name] : workloads) {
    const kube::Workload workload{.meta = {.key = {Name{"shop"}, Name{name}}}, .kind = kind};
    tree.set_workload(workload.ref(), shared(workload));
  }
  return PodOwners{tree};
}

std::string top_owner_of(const PodOwners& owners, const std::string& pod) {
  const auto chain = owners.ancestors_of(Name{pod});
  return chain.empty() ? "" : fmt::format("{}", chain.back());
}

TEST(PodOwners, AreFoundByNameAmongTheWorkloadsThatExist) {
  const std::string long_name(52, 'l');
  const std::string twin(60, 't');
  const auto owners = owners_among({{&kinds::deployment, "web"},
                                    {&kinds::deployment, "web-admin"},
                                    {&kinds::daemon_set, "web-proxy2"},
                                    {&kinds::stateful_set, "web"},
                                    {&kinds::cron_job, "export"},
                                    {&kinds::deployment, long_name},
                                    {&kinds::deployment, twin + "a"},
                                    {&kinds::deployment, twin + "b"}});
  const std::vector<std::pair<std::string, std::string>> rows{
      {"web-5d9c7b8f6-x7k2p", "Deployment/web"},
      {"web-admin-5d9c7b8f6-x7k2p", "Deployment/web-admin"},
      {"web-proxy2-x7k2p", "DaemonSet/web-proxy2"},
      {"web-12", "StatefulSet/web"},
      {"export-29000000-x7k2p", "CronJob/export"},
      {"export-29000000-3-x7k2p", "CronJob/export"},
      {long_name + "-5d9c7x7k2p", "Deployment/" + long_name},
      {twin.substr(0, 58) + "x7k2p", ""},
      {"web-migrate-x7k2p", ""},
      {"web-old-5d9c7b8f6-x7k2p", ""},
      {"web", ""}};
  for (const auto& [pod, expected] : rows) EXPECT_EQ(top_owner_of(owners, pod), expected) << pod;
}

TEST(PodOwners, FollowRecordsBeforeNames) {
  auto owners = owners_among({{&kinds::deployment, "web"}});
  owners.add(past_ref("Pod", "web-5d9c7-bbbbb"), {});
  owners.add(past_ref("Pod", "web-5d9c7-ccccc"), past_ref("DaemonSet", "web-5d9c7"));
  owners.add(past_ref("Pod", "web-5d9c7-ddddd"), past_ref("ReplicaSet", "web-5d9c7"));
  owners.add(past_ref("Pod", "adopted"), {});
  owners.add(past_ref("Pod", "adopted"), past_ref("ReplicaSet", "cycle"));
  owners.add(past_ref("ReplicaSet", "cycle"), past_ref("ReplicaSet", "cycle"));
  EXPECT_EQ(top_owner_of(owners, "web-5d9c7-bbbbb"), "");
  EXPECT_EQ(top_owner_of(owners, "web-5d9c7-ccccc"), "DaemonSet/web-5d9c7");
  EXPECT_EQ(top_owner_of(owners, "web-5d9c7-ddddd"), "Deployment/web");
  EXPECT_EQ(top_owner_of(owners, "adopted"), "ReplicaSet/cycle");
}

class PastSeries : public testing::Test {
 protected:
  PastUsage& past() {
    if (!made) {
      made.emplace(
          std::vector{PastWorkloadBuilder{shared(view), rules, sampling, span}}, [](const Name&) {
            return owners_among({{&kinds::deployment, "web"}, {&kinds::deployment, "canary"}});
          });
    }
    return *made;
  }

  /// One point every `step`, from `first` after New Year.
  bool add(Resource resource, Duration first, const std::vector<double>& values,
           std::string_view pod = "web-5d9c7-x7k2p") {
    std::vector<kube::Point> points;
    points.reserve(values.size());
    for (const double value : values)
      points.push_back({new_year + first + step * std::ssize(points), value});
    return past().add_usage({{ns, Name{pod}}, app, resource, points, step});
  }

  PastWorkload take() {
    past().finish(ns);
    auto taken = past().take(view.key());
    made.reset();
    return taken;
  }

  const Name ns{"shop"};
  const Name app{"app"};
  VpaView view{.vpa = shared(kube::Vpa{
                   .meta = {.key = {ns, Name{"web"}}},
                   .spec = {.target = kube::ObjectRef::from("apps/v1", "Deployment", "web")}}),
               .selector = Name{"app.kubernetes.io/name=web"}};
  RecommenderRules rules;
  kube::Sampling sampling = kube::Sampling::as_upstream;
  TimeSpan span;
  Duration step = 12h;
  std::optional<PastUsage> made;
};

TEST_F(PastSeries, GoByTheLatestLabelsUnlessAnotherWorkloadOwnsThePod) {
  for (const auto* const pod : {"renamed", "canary-5d9c7-x7k2p"}) {
    past().add_labels({ns, Name{pod}}, {{"app_kubernetes_io_name", "web"}}, new_year + 1h);
    past().add_labels({ns, Name{pod}}, {{"app_kubernetes_io_name", "old"}}, new_year);
  }
  EXPECT_TRUE(add(Resource::cpu, 0h, {0.5}, "renamed"));
  EXPECT_FALSE(add(Resource::cpu, 0h, {9}, "canary-5d9c7-x7k2p"));
  EXPECT_FALSE(add(Resource::cpu, 0h, {9}, "stranger"));
  EXPECT_EQ(take().history[app].cpu().percentile(1), Amount{511});
}

TEST_F(PastSeries, CountEachCpuPointOnceHoweverTheyAreSlicedAndRepeated) {
  sampling = kube::Sampling::as_live;
  step = 5min;
  constexpr int points = 40;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random{seed};
    std::vector<int> order(points);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (const int first : order)
      add(Resource::cpu, first * step,
          std::vector<double>(
              std::min<std::size_t>(1 + random() % 3, static_cast<std::size_t>(points - first)),
              1));
    add(Resource::memory, 0h, std::vector<double>(points, 1e6));
    auto past = take();
    ASSERT_EQ(past.history[app].sample_count(), 5 * points) << seed;
    ASSERT_EQ(past.history[app].evidence().watched, (points - 1) * step) << seed;
  }
}

TEST_F(PastSeries, CountOneMemoryPeakForEachWindowInWhateverOrderTheyCome) {
  add(Resource::memory, 24h, {1e6, 2e6});
  add(Resource::memory, 0h, {-5, 524288000, 3e6});
  EXPECT_EQ(take().history[app].memory().histogram(rules.history).save(),
            (kube::SavedHistogram{new_year + 24h, 3, {{0, 10000}, {26, 5000}}}));
}

TEST_F(PastSeries, AreEvidenceOnlyWhileTheyHaveBothResources) {
  step = 1h;
  add(Resource::cpu, 0h, std::vector<double>(100, 1));
  EXPECT_EQ(take().history[app].evidence().watched, 0h);
  add(Resource::cpu, 0h, std::vector<double>(100, 1));
  add(Resource::memory, 97h, {1e6, 1e6, 1e6});
  EXPECT_EQ(take().history[app].evidence().watched, 3h);
}

TEST_F(PastSeries, OfThreeDailyRunsStandForThreeDays) {
  step = 1h;
  for (int run = 0; run < 3; ++run) {
    for (const auto resource : all_resources)
      add(resource, run * 24h, {1, 1, 1}, fmt::format("web-5d9c7-bbbb{}", run));
  }
  const auto runs = take();
  EXPECT_EQ(runs.pod_time, 6h);
  EXPECT_EQ(runs.period_of_runs, 72h);
}

TEST_F(PastSeries, LeaveOutWhatACheckpointHas) {
  span = {new_year, new_year + 24h};
  add(Resource::cpu, 0h, {9, 1, 1, 9});
  EXPECT_EQ(take().history[app].sample_count(), 2);
}

TEST_F(PastSeries, DoNotCountTheDemandOfAPodAndOfItsReplacementTwice) {
  sampling = kube::Sampling::as_live;
  step = 5min;
  kube::Hpa hpa;
  hpa.spec.metrics.emplace_back().utilization_percent = 50;
  view.hpas = {{shared(hpa)}};
  // Each pod has one more point after its replacement has begun.
  for (int pod = 0; pod < 6; ++pod)
    add(Resource::cpu, pod * step, {1, 1}, fmt::format("web-5d9c7-bbbb{}", pod));
  EXPECT_EQ(take().demand.at(0).evidence.peaks.at(0).amount, Amount{1000});
}

TEST_F(PastSeries, AreWantedOnlyForTheTimeThatCheckpointsLack) {
  const auto span_with = [&](kube::SavedHistory saved,
                             std::vector<kube::Condition> conditions = {}) {
    view.vpa = shared(kube::Vpa{.status = {.conditions = std::move(conditions)}});
    view.checkpoints = {shared(kube::Checkpoint{.history = std::move(saved)})};
    return span_to_seed(view);
  };
  kube::SavedHistory saved{.first_sample = new_year, .last_sample = new_year + 1h};
  EXPECT_EQ(span_to_seed(view), TimeSpan{});
  EXPECT_EQ(span_with({}), TimeSpan{});
  EXPECT_EQ(span_with(saved), std::nullopt);
  EXPECT_EQ(span_with(saved, {condition("HistoryNotImported", true)}),
            TimeSpan{.until = new_year - 1s});
  EXPECT_EQ(span_with(saved, {condition("HistoryImported", true)}), TimeSpan{new_year + 1h});
  saved.evidence = {.last = new_year + 48h};
  EXPECT_EQ(span_with(saved), TimeSpan{new_year + 1h});
}

}  // namespace
}  // namespace plumb::sizing
