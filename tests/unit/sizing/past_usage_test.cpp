#include "sizing/history/past_usage.hpp"

#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::new_year;

class PastSeries : public testing::Test {
 protected:
  /// One point every twelve hours, from `first` after New Year.
  bool add(Resource resource, Duration first, const std::vector<double>& values) {
    std::vector<kube::Point> points;
    points.reserve(values.size());
    for (const double value : values) {
      points.push_back({new_year + first + 12h * std::ssize(points), value});
    }
    return past.add(pod, app, resource, points);
  }

  WorkloadHistory matching(std::string_view selector) {
    past.finish();
    return past.matching(pod.ns, objects::must(kube::Selector::parse(selector)));
  }

  const kube::ObjectKey pod{Name{"shop"}, Name{"web-0"}};
  const Name app{"app"};
  HistoryRules rules;
  PastUsage past{rules};
};

TEST_F(PastSeries, AreDroppedForAPodWithoutLabels) {
  EXPECT_FALSE(add(Resource::cpu, 0h, {1}));
  EXPECT_TRUE(matching("!app").empty());
}

TEST_F(PastSeries, GoToTheSelectorsThatMatchTheLatestLabelsInPrometheusSpelling) {
  past.label(pod, {{"app_kubernetes_io_name", "web"}}, new_year + 1h);
  past.label(pod, {{"app_kubernetes_io_name", "old"}}, new_year);
  EXPECT_TRUE(add(Resource::cpu, 0h, {0.5}));
  EXPECT_EQ(matching("app.kubernetes.io/name=web")[app].cpu().percentile(1), Amount{511});
  EXPECT_TRUE(matching("app.kubernetes.io/name=old").empty());
  EXPECT_TRUE(matching("").empty());
  EXPECT_TRUE(past.matching(Name{"other"}, *kube::Selector::parse("!x")).empty());
}

TEST_F(PastSeries, CountOneCpuPointForEachTime) {
  past.label(pod, {{"app", "web"}}, new_year);
  add(Resource::cpu, 24h, {1, 1, 1});
  add(Resource::cpu, 0h, {1, 1, 1});
  add(Resource::cpu, 0h, {1, 1, 1});
  auto history = matching("app=web");
  EXPECT_EQ(history[app].sample_count(), 5);
  EXPECT_EQ(history[app].first_sample(), new_year);
  EXPECT_EQ(history[app].last_sample(), new_year + 48h);
}

TEST_F(PastSeries, CountOneMemoryPeakForEachWindowInWhateverOrderTheyCome) {
  past.label(pod, {{"app", "web"}}, new_year);
  add(Resource::memory, 24h, {1e6, 2e6});
  add(Resource::memory, 0h, {-5, 524288000, 3e6});
  EXPECT_EQ(matching("app=web")[app].memory().histogram(rules).save(),
            (kube::SavedHistogram{new_year + 48h, 1.5, {{0, 10000}, {26, 5000}}}));
}

}  // namespace
}  // namespace plumb::sizing
