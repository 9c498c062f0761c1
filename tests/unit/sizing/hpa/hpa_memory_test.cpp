#include <gmock/gmock.h>

#include "tests/unit/sizing/hpa/hpa_fit_case.hpp"

namespace plumb::objects {
namespace {

using testing::StartsWith;

TEST_F(HpaFit, AnAverageValueOfMemoryKeepsOnlyALimitThatIsFree) {
  control_memory_only();
  memory_used = mebibytes(10);
  run("/2Gi /4Gi", {average(Resource::memory, mebibytes(1024))});
  read({{2}});
  EXPECT_EQ(next(), "/250Mi /1536Mi");
  pod_template.containers.edit()[0].spec = requirements("/4Gi /4Gi");
  EXPECT_EQ(next(), "/250Mi /250Mi");
}

TEST_F(HpaFit, MemoryUtilizationLeavesMemoryAloneUntilAnOomKill) {
  control_memory_only();
  run("/1000Mi /1000Mi", {{Resource::memory, {}, 70}});
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "/1000Mi /1000Mi");
  memory_used = mebibytes(990);
  read({{2}});
  EXPECT_EQ(next(), "/1000Mi /1000Mi");
  EXPECT_THAT(said(), StartsWith("MemoryUtilization"));

  kill_first_pod();
  EXPECT_EQ(updated(), "/1200Mi /1200Mi");
  memory_used = mebibytes(1100);
  now += 7 * 24h;
  read({{2}});
  fail_over();
  now += 2 * 24h;
  read({{2}});
  EXPECT_EQ(next(), "/1200Mi /1200Mi");
  now += 8 * 24h;
  take({});
  EXPECT_EQ(next(), "/1000Mi /1000Mi");
}

TEST_F(HpaFit, MemoryThatWasLoweredBeforeTheHpaCameReturnsToTheTemplate) {
  control_memory_only();
  memory_used = mebibytes(10);
  add_container("/1Gi");
  scale_to(2);
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "/250Mi");
  add_hpa({{Resource::memory, {}, 70}});
  EXPECT_EQ(updated(), "/1Gi");
}

TEST_F(HpaFit, MemoryThatWasRaisedBeforeTheHpaCameStaysWhileItIsNeeded) {
  control_memory_only();
  add_container("/200Mi /200Mi");
  scale_to(2);
  read({{2}});
  const auto raised = updated();
  save();
  add_hpa({{Resource::memory, {}, 70}});
  take({});
  EXPECT_EQ(next(), raised);
  pod_template.containers.edit()[0].spec = requirements("/200Mi /1Gi");
  take({});
  EXPECT_EQ(next(), "/200Mi /1Gi");
}

TEST_F(HpaFit, MemoryThatAPersonLowersInTheTemplateIsNotRaisedAgain) {
  control_memory_only();
  memory_used = mebibytes(900);
  run("/2Gi", {{Resource::memory, {}, 70}});
  read({{2}});
  save();
  pod_template.containers.edit()[0].spec = requirements("/1Gi");
  take({});
  EXPECT_EQ(next(), "/1Gi");
  roll_out_to_no_pod("/512Mi");
  take({});
  EXPECT_EQ(next(), "/512Mi");
}

}  // namespace
}  // namespace plumb::objects
