#include <gmock/gmock.h>

#include "sizing/decrease/usual_size.hpp"
#include "sizing/update/need.hpp"
#include "tests/unit/sizing/policy/ruled_case.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

/// The pod's only container, pinned at `size`.
objects::RuledCase pinned_case(const objects::PodCase& given, std::string_view size,
                               std::string_view rules = "cpu=Ratio") {
  objects::RuledCase pinned{given, rules};
  auto settings = *pinned.view.settings;
  const auto amounts = kube::allocations_of(objects::requirements(size));
  settings.pin.emplace().containers[given.pod.containers[0].name] = {amounts.cpu, amounts.memory};
  pinned.view.settings = objects::shared(settings);
  return pinned;
}

objects::PodCase pod_of_size(std::string_view resources) {
  objects::PodCase given;
  given.add(resources, "200m/400Mi");
  return given;
}

std::string new_pod_under_pin(const objects::PodCase& given, std::string_view size,
                              std::string_view rules = "cpu=Ratio") {
  return objects::spelled(pinned_case(given, size, rules).admitted());
}

TEST(PinnedSizes, GiveANewPodItsRequestsAndLimits) {
  const auto given = pod_of_size("100m/100Mi 400m/300Mi");
  EXPECT_EQ(new_pod_under_pin(given, "1/1Gi 3/2Gi"), "1/1Gi 3/2Gi");
  EXPECT_EQ(new_pod_under_pin(given, "1/1Gi"), "1/1Gi 4/3Gi");
  EXPECT_EQ(new_pod_under_pin(given, "1/1Gi", "cpu=None,memory=2x"), "1/1Gi /2Gi");
  EXPECT_EQ(new_pod_under_pin(given, "0/1Gi"), "100m/1Gi 400m/3Gi");
  EXPECT_EQ(new_pod_under_pin(pod_of_size("100m/100Mi"), "1/1Gi 3/2Gi"), "1/1Gi");
}

TEST(PinnedSizes, StayWithinALimitRangeAndALimitThatTheVpaLeavesAlone) {
  auto given = pod_of_size("100m/100Mi 400m/300Mi");
  given.limits.container.max = objects::amounts("2/1Gi");
  EXPECT_EQ(new_pod_under_pin(given, "2/1Gi 4/2Gi"), "1/512Mi 2/1Gi");
  given.limits = {};
  given.policy().requests_only = true;
  EXPECT_EQ(new_pod_under_pin(given, "300m/1Gi 4/2Gi"), "300m/300Mi 400m/300Mi");
}

TEST(PinnedSizes, AreMetByABoostedPodAndByOneThatIsKeptBurstable) {
  const auto is_due = [](objects::PodCase given, std::string_view size, bool is_boosted) {
    given.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
    auto sized = pinned_case(given, size).size_of_running(given.pod);
    if (is_boosted) sized = without_cpu(sized);
    return need_of(given.pod, sized, given.spec, {}, objects::new_year).is_any();
  };
  EXPECT_FALSE(is_due(pod_of_size("3/1Gi 6/2Gi"), "1/1Gi 2/2Gi", true));
  EXPECT_FALSE(is_due(pod_of_size("20m/1Gi 21m/1Gi"), "20m/1Gi 20m/1Gi", false));
  EXPECT_TRUE(is_due(pod_of_size("20m/1Gi 40m/1Gi"), "20m/1Gi 30m/1Gi", false));
}

TEST(UsualSize, HasNoLimitIfOnePodHasNone) {
  objects::UpdateCase workload;
  workload.add("1/1Gi 2/1Gi");
  workload.add("500m/3Gi 3");
  EXPECT_EQ(usual_size(workload.view(), nullptr).of(Name{"app"}),
            kube::allocations_of(objects::requirements("1/3Gi 3")));
}

}  // namespace
}  // namespace plumb::sizing
