#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::HistoryCase;
using objects::mebibytes;
using objects::new_year;

/// Each bucket's weight as of New Year, whatever the histogram's own reference time.
std::vector<double> absolute_weights(const Histogram& histogram) {
  const auto saved = histogram.save();
  double sum = 0;
  for (const auto& bucket : saved.buckets) sum += bucket.weight;
  const double total =
      saved.total_weight * std::exp2(to_seconds(saved.reference.value() - new_year) / 86400);
  std::vector<double> weights(kube::histogram_buckets);
  for (const auto& [index, weight] : saved.buckets) weights[index] = total * weight / sum;
  return weights;
}

double absolute_total(const Histogram& histogram) {
  const auto weights = absolute_weights(histogram);
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

void expect_same_weights(const Histogram& disturbed, const Histogram& calm) {
  const double total = absolute_total(calm);
  EXPECT_NEAR(absolute_total(disturbed), total, total * 1e-9);
  EXPECT_THAT(absolute_weights(disturbed),
              testing::Pointwise(testing::DoubleNear(total * 0.002), absolute_weights(calm)));
}

/// Three days of three pods that are now and then killed or replaced. Returns the OOMs counted.
std::size_t live_three_days(HistoryCase& life, unsigned seed, unsigned restarts_in_hundred) {
  std::mt19937 random{seed};
  std::size_t ooms = 0;
  for (const auto* name : {"a", "b", "c"}) life.run(name).spec = objects::requirements("/900Mi");
  for (int step = 0; step < 144; ++step, life.now += 30min) {
    if (random() % 40 == 0) {
      life.pods.erase(life.pods.begin());
      life.run(fmt::format("new-{}", step)).spec = objects::requirements("/2Gi");
    }
    for (auto& [name, pod] : life.pods) {
      if (random() % 50 == 0) pod.containers.edit()[0].oom_kill = {life.now, life.now};
    }
    ooms += life.observe().bumps.size();
    const auto usage = fmt::format("{}m/{}Mi", random() % 2000, random() % 1000);
    for (const auto& [name, pod] : life.pods) life.use(name, usage);
    if (random() % 100 >= restarts_in_hundred) continue;
    life.save();
    ooms += life.restart().bumps.size();
    // The new leader reads the same metrics again.
    for (const auto& [name, pod] : life.pods) life.use(name, usage);
  }
  return ooms;
}

TEST(SavedHistories, RestoredAtRandomPointsEqualAnUndisturbedRun) {
  for (unsigned seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    HistoryCase calm;
    HistoryCase disturbed;
    const auto ooms = live_three_days(calm, seed, 0);
    EXPECT_GT(ooms, 0);
    EXPECT_EQ(live_three_days(disturbed, seed, 20), ooms);
    EXPECT_GT(disturbed.stored.at(Name{"app"})->meta.generation, 10);

    EXPECT_EQ(disturbed.container().sample_count(), calm.container().sample_count());
    EXPECT_EQ(disturbed.container().memory().open_windows(),
              calm.container().memory().open_windows());
    expect_same_weights(disturbed.peaks(), calm.peaks());
    expect_same_weights(disturbed.container().cpu(), calm.container().cpu());
  }
}

TEST(SavedHistories, KeepTheirWeightWhenTheHalfLifeChanges) {
  for (const auto half_life : {12h, 48h}) {
    HistoryCase life;
    life.run("a");
    life.observe();
    life.live(24h * 55, "1/2Gi");
    const auto before = life.targets();
    life.save();
    life.rules.history.half_life = {half_life, half_life};
    life.restart();
    life.live(20min, "10m/10Mi");
    EXPECT_EQ(life.targets(), before);
    life.live(24h * 2, "2/4Gi");
    EXPECT_THAT(life.targets(), testing::StartsWith("app 2406m/"));
  }
}

/// 5,000 pods that started over a day, with a peak in every bucket and the longest OOM figures.
class Crowd : public testing::Test, public HistoryCase {
 protected:
  static constexpr std::size_t size = 5000;

  void SetUp() override {
    for (std::size_t i = 0; i < size; ++i) run(name(i));
    observe();
    std::vector<Oom> ooms;
    for (std::size_t i = 0; i < size; ++i, now += 17s) {
      use(name(i), usage(i));
      if (i < MemoryPeaks::most_named_windows) ooms.push_back(oom(name(i), {INT64_MAX}));
    }
    observe(ooms);
    save();
  }

  static std::string name(std::size_t i) { return fmt::format("web-{}", i); }
  static std::string usage(std::size_t i) {
    if (i < MemoryPeaks::most_named_windows) return "/1E";
    return fmt::format("/{}", bucket_start(Resource::memory, i % 176).value + 1000);
  }
};

TEST_F(Crowd, FitsItsOpenWindowsInSixteenKibibytes) {
  const auto saved = container().save(now);
  EXPECT_EQ(saved.open_windows.value().pooled.size(), kube::histogram_buckets);
  const auto object = nlohmann::json::parse(objects::checkpoint_text(Name{"app"}, saved));
  const auto annotation = object["metadata"]["annotations"].at("plumb.vpa/open-windows");
  EXPECT_LT(annotation.get<std::string>().size(), 16 * 1024);
}

TEST_F(Crowd, KeepsItsWeightOverRestartsAndCountsNoWindowTwice) {
  const auto before = peaks();
  const double total = absolute_total(before);
  for (int round = 0; round < 3; ++round) {
    restart();
    // Pooled windows share their mean end, which costs 2% if they are spread over a half-life.
    EXPECT_NEAR(absolute_total(peaks()), total, total * 0.03);
    now += 1s;
    for (std::size_t i = 0; i < size; ++i) use(name(i), usage(i));
    EXPECT_NEAR(absolute_total(peaks()), total, total * 0.03);
    EXPECT_NEAR(static_cast<double>(bucket_of(Resource::memory, peaks().percentile(0.9))),
                static_cast<double>(bucket_of(Resource::memory, before.percentile(0.9))), 1);
    save();
  }
}

TEST_F(Crowd, ClosesTheWindowsThatNoPodClaims) {
  const double total = absolute_total(peaks());
  pods.clear();
  restart();
  now += 24h;
  use("late", "1/");
  EXPECT_THAT(container().memory().open_windows().pooled, testing::IsEmpty());
  EXPECT_NEAR(absolute_total(container().memory().closed()), total, total * 0.03);
}

// Clusters hold checkpoints like this one, so every later release must read it alike.
constexpr std::string_view first_format_checkpoint = R"({
  "apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscalerCheckpoint",
  "metadata": {"namespace": "shop", "name": "web-app", "annotations": {"plumb.vpa/open-windows":
    "{\"lastUpdateTime\":\"2026-01-01T12:00:00Z\",\"named\":[[\"c12e095c4603\",1767312000,1767268800,1767265200,524288000,1258291200],[\"2a\",0,1767268800,0,null,0]],\"oomsCountedUntil\":1767225600,\"pooled\":[[1767312000,104857600,3]],\"totalSamplesCount\":720,\"version\":1}"}},
  "spec": {"vpaObjectName": "web", "containerName": "app"},
  "status": {
    "version": "v3", "lastUpdateTime": "2026-01-01T12:00:00Z", "totalSamplesCount": 720,
    "firstSampleStart": "2026-01-01T00:00:00Z", "lastSampleStart": "2026-01-01T12:00:00Z",
    "cpuHistogram": {"referenceTimestamp": "2026-01-01T00:00:00Z", "totalWeight": 86.5,
                     "bucketWeights": {"25": 10000}},
    "memoryHistogram": {"referenceTimestamp": "2026-01-02T00:00:00Z", "totalWeight": 0.5,
                        "bucketWeights": {"26": 10000}}}})";

TEST(SavedHistories, InTheFirstFormatAreReadAndWrittenAlike) {
  const auto checkpoint = objects::checkpoint_from(first_format_checkpoint);
  const kube::OpenWindows windows{.named = {{kube::pod_id("web-0"), new_year + 24h, new_year + 12h,
                                             new_year + 11h, mebibytes(500), mebibytes(1200), true},
                                            {.pod = PodId{42}, .last_sample = new_year + 12h}},
                                  .pooled = {{new_year + 24h, mebibytes(100), 3}},
                                  .ooms_counted_until = new_year};
  EXPECT_EQ(checkpoint->history.open_windows, windows);
  EXPECT_EQ(nlohmann::json::parse(kube::encode_checkpoint(*checkpoint)),
            nlohmann::json::parse(first_format_checkpoint));

  HistoryCase restored;
  restored.run("web-0");
  restored.store(first_format_checkpoint);
  restored.observe();
  EXPECT_EQ(restored.peaks().save().total_weight, 0.5 + 1 + 3);
  EXPECT_EQ(restored.peaks().save().buckets.back().index,
            bucket_of(Resource::memory, mebibytes(1200)));
}

TEST(SavedHistories, LoseOnlyTheirOpenWindowsIfUpstreamWroteLastOrTheAnnotationIsDamaged) {
  const std::string annotation = "/metadata/annotations/plumb.vpa~1open-windows";
  const std::vector<std::pair<std::string, nlohmann::json>> edits{
      {"/status/lastUpdateTime", "2026-01-01T12:01:00Z"},
      {"/status/totalSamplesCount", 721},
      {annotation, "{"},
      {annotation, R"({"version":1,"lastUpdateTime":"2026-01-01T12:00:00Z",
                       "totalSamplesCount":720,"pooled":[[7617312000,1,1]]})"},
      {annotation, R"({"version":1,"lastUpdateTime":"2026-01-01T12:00:00Z",
                       "totalSamplesCount":720,"pooled":[[1,-1,1]]})"}};
  for (const auto& [path, value] : edits) {
    auto object = nlohmann::json::parse(first_format_checkpoint);
    object[nlohmann::json::json_pointer{path}] = value;
    HistoryCase restored;
    EXPECT_EQ(restored.store(object.dump())->history.open_windows, std::nullopt) << value;
    restored.observe();
    EXPECT_EQ(restored.targets(), "app 587m/628694953") << value;
  }
}

}  // namespace
}  // namespace plumb::sizing
