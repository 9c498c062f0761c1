#include "cli/pin/pin_size.hpp"

#include <gmock/gmock.h>

#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::cli::pin {
namespace {

class PinSizes : public testing::Test, public objects::UpdateCase {
 protected:
  /// What `plumb pin` pins, or its error.
  std::string pinned_with(std::string_view requests, std::string_view container = "") const {
    auto made = pin_of(present_size(view()), view()).value();
    const auto set = set_requests(made, Name{container}, objects::amounts(requests), view());
    return set ? sizing::describe(made.sizes()) : set.error().message;
  }

  static kube::Sizes app_at(std::string_view resources) {
    kube::Sizes sizes;
    sizes[Name{"app"}] = kube::allocations_of(objects::requirements(resources));
    return sizes;
  }
};

TEST_F(PinSizes, AreTheMostThatAnyPodHasAndALimitKeepsItsRatio) {
  add("500m/1Gi 1/2Gi");
  add("400m/2Gi 800m/4Gi");
  EXPECT_EQ(pinned_with("2"), "app: cpu 2, cpu limit 4, memory 2Gi, memory limit 4Gi");
  vpa.annotations = {{"plumb.vpa/limits", "memory=Keep"}};
  EXPECT_EQ(pinned_with("/3Gi"), "app: cpu 500m, cpu limit 1, memory 3Gi, memory limit 4Gi");
}

TEST_F(PinSizes, AreRefusedWhereTheyCouldHaveNoEffect) {
  using testing::HasSubstr;
  add("500m/1Gi /1Gi").containers.edit().push_back({.name = Name{"proxy"}, .is_injected = true});
  vpa.spec.policies = {
      {.container = Name{"app"}, .requests_only = true, .controlled = {false, true}}};
  EXPECT_THAT(pinned_with("2"), HasSubstr("choose one of app, proxy with -c"));
  EXPECT_THAT(pinned_with("2", "ap"), HasSubstr("no container \"ap\""));
  EXPECT_THAT(pinned_with("2", "proxy"), HasSubstr("another webhook"));
  EXPECT_THAT(pinned_with("2", "app"), HasSubstr("does not control the cpu"));
  EXPECT_THAT(why_refused(pin_of(app_at("1/2Gi 1/2Gi"), view()).value(), view()),
              HasSubstr("limit"));
}

TEST_F(PinSizes, WithoutALimitAreNotRefusedForOneThatARuleHasAdded) {
  vpa.annotations = {{"plumb.vpa/limits", "memory=1x"}};
  add("100m/250Mi /250Mi");
  EXPECT_EQ(why_refused(pin_of(app_at("500m/512Mi"), view()).value(), view()), "");
}

TEST_F(PinSizes, AreCheckedAgainstTheLargestNodeThatTheControllerHasStored) {
  add("500m/1Gi");
  auto seen = view();
  const auto fits = [&](std::string_view size) {
    return why_no_node_fits(pin_of(app_at(size), seen).value(), seen).empty();
  };
  EXPECT_TRUE(fits("500/1Gi")) << "no node is known";
  kube::Checkpoint checkpoint;
  checkpoint.history.safeguards.rooms = {{.allocatable = {{16'000}, {std::int64_t{64} << 30}}}};
  seen.checkpoints = {objects::shared(checkpoint)};
  EXPECT_TRUE(fits("16/64Gi"));
  EXPECT_FALSE(fits("500/1Gi"));
}

TEST_F(PinSizes, ANumberMeansTheSizeThatTheChangeGave) {
  const std::vector<kube::SizeChange> changes{{4, now, app_at("1"), app_at("2")},
                                              {5, now, app_at("2"), app_at("3")}};
  EXPECT_EQ(size_after(5, changes).value(), app_at("3"));
  EXPECT_EQ(size_after(3, changes).value(), app_at("1"));
  EXPECT_THAT(size_after(2, changes).error().message, testing::HasSubstr("3 to 5"));
}

TEST_F(PinSizes, ASecondPinKeepsAnIncreaseThatWentBeforeTheFirst) {
  add("1/8Gi");
  const auto first = pin_of(app_at("1/2Gi"), view()).value();
  const kube::SizeRecord record{
      .increases = {{Name{"app"}, app_at("/8Gi").of(Name{"app"}), now, true}}};
  EXPECT_EQ(sizing::under_pin(present_size(view()), first, &record, now + 48h), app_at("1/8Gi"));
}

}  // namespace
}  // namespace plumb::cli::pin
