#include "cli/common/hpa_change.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "cli/report/formats.hpp"
#include "tests/unit/sizing/hpa/scaled_workload.hpp"

namespace plumb::objects {
namespace {

class HpaChanges : public testing::Test, public ScaledWorkload {
 protected:
  void run(std::string_view resources, std::int32_t percent, std::size_t replicas, Amount demand) {
    add_container(resources);
    add_hpa({{Resource::memory, {}, 90}, cpu_utilization(percent)});
    scale_to(replicas);
    read({demand});
  }

  std::string suggestion() const {
    const auto change = cli::suggest_hpa_change(view(), now);
    return change ? describe(*change) : "";
  }

  cli::report::Report report() const {
    return {
        .ranking = cli::report::rank_workloads(
            {cli::Subject{shared(view()), shared(Settings{.recommender = RecommenderSettings{}})}},
            {}, {}, now)};
  }
};

TEST_F(HpaChanges, NameTheFieldAndWhatItFrees) {
  run("1/1Gi", 50, 6, {3000});
  const auto change = cli::suggest_hpa_change(view(), now).value();
  EXPECT_EQ(change.instruction(),
            "in the HorizontalPodAutoscaler hpa-0, set spec.metrics[1].resource.target to {type: "
            "AverageValue, averageValue: 500m}");
  EXPECT_EQ(change.freed.value, 6 * (1000 - 587));
  EXPECT_EQ(json_of(change)["edits"][0]["patch"][0]["path"], "/spec/metrics/1/resource/target");
}

TEST_F(HpaChanges, CountALimitThatHoldsUpTheRequest) {
  run("1/1Gi 1/1Gi", 50, 6, {3000});
  EXPECT_EQ(cli::suggest_hpa_change(view(), now).value().freed.value, 6 * 250);
}

TEST_F(HpaChanges, GoIntoTheScaledObjectForKeda) {
  run("1/1Gi", 29, 10, {2900});
  auto made = *hpas[0].hpa;
  made.spec.scaled_object = Name{"queue"};
  hpas[0].hpa = shared(made);
  EXPECT_THAT(suggestion(),
              testing::EndsWith("in the ScaledObject queue, give the cpu trigger metricType: "
                                "AverageValue and metadata.value: \"290m\""));
}

TEST_F(HpaChanges, AreNotSuggestedForAHighTarget) {
  run("1/1Gi", 85, 6, {5100});
  EXPECT_EQ(suggestion(), "");
}

TEST_F(HpaChanges, AreNotSuggestedWhileThePodsAreTooSmall) {
  run("1/1Gi", 50, 20, {12'000});
  EXPECT_EQ(suggestion(), "");
}

TEST_F(HpaChanges, AreNotSuggestedForAnIdleWorkloadWhoseWasteIsWhatPlumbWouldTake) {
  run("1/1Gi", 50, 2, {200});
  EXPECT_EQ(suggestion(), "");
  EXPECT_EQ(report().ranking.total.totals.cpu.waste.value, 2 * 800);
  update();
  EXPECT_EQ(suggestion(), "");
}

TEST_F(HpaChanges, AreInTheReportInPlaceOfWaste) {
  run("1/1Gi", 50, 6, {3000});
  const auto document = document_of(report(), cli::report::Histograms::left_out);
  EXPECT_EQ(document["total"]["cpu"]["waste"], 0);
  EXPECT_EQ(document["total"]["memory"]["waste"], 0);
  EXPECT_EQ(document["workloads"][0]["hpaChange"]["freedMillicores"], 2478);
  std::ostringstream csv;
  write_csv(report(), csv);
  EXPECT_THAT(csv.str(), testing::HasSubstr("averageValue: 500m}\",2478"));
}

}  // namespace
}  // namespace plumb::objects
