#include "actors/updater/fair_queue.hpp"

#include <gmock/gmock.h>

namespace plumb::actors {

namespace {

TEST(FairQueues, ServeTheUrgentFirstAndNamespacesInRotationAndEachVpaOnce) {
  FairQueue queue;
  const auto push = [&](std::string_view ns, std::string_view name, bool is_urgent) {
    queue.push({Name{ns}, Name{name}}, is_urgent);
  };
  for (const auto* name : {"a", "b", "c", "a"}) push("big", name, false);
  push("lone", "a", false);
  push("small", "a", false);
  for (const bool is_urgent : {true, true, false}) push("lone", "a", is_urgent);
  EXPECT_EQ(queue.size(), 5);
  std::vector<std::string> served;
  while (!queue.empty()) served.push_back(fmt::format("{}", queue.pop()));
  EXPECT_THAT(served, testing::ElementsAre("lone/a", "big/a", "small/a", "big/b", "big/c"));
}

TEST(FairQueues, KeepEveryOtherTurnForNamespacesWithNothingUrgent) {
  FairQueue queue;
  queue.push({Name{"loud"}, Name{"routine"}}, false);
  for (const auto* ns : {"calm", "quiet"}) queue.push({Name{ns}, Name{"a"}}, false);
  std::vector<std::string> served;
  while (served.size() < 6) {
    queue.push({Name{"loud"}, Name{"killed"}}, true);
    served.push_back(fmt::format("{}", queue.pop()));
  }
  EXPECT_THAT(served, testing::ElementsAre("loud/killed", "calm/a", "loud/killed", "quiet/a",
                                           "loud/killed", "loud/killed"));
}

}  // namespace
}  // namespace plumb::actors
