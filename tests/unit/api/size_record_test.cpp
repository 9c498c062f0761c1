#include <gtest/gtest.h>

#include "kube/api/checkpoint.hpp"
#include "kube/api/object.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

constexpr Time noon{1'767'268'800s};

Sizes sized(std::int64_t cpu) {
  Sizes sizes;
  sizes[Name{"app"}] = {{{cpu}, {2 * cpu}}, {{cpu << 20}, {}}};
  return sizes;
}

SizeRecord full_record() {
  const Name app{"app"};
  return {.revision = 7,
          .writer = noon + 123ms,
          .stated = sized(1),
          .images = 0xfedcba98,
          .proven = sized(2),
          .earlier = sized(3),
          .passed_at = noon + 1s,
          .rolled_out_at = noon + 2s,
          .trial = Boxed{Trial{sized(4),
                               noon + 3s,
                               30min,
                               2,
                               5min,
                               noon + 4s,
                               20s,
                               {1h, 1, 2s, 3, 4, 5},
                               {2h, 6, 7s, 8, 9, 10},
                               {{PodId{0xabc}, 3}},
                               true}},
          .last_trial_ended = noon + 5s,
          .last_trial_failed = true,
          .rollback = Boxed{Rollback{sized(5), noon + 6s, sized(6), noon + 7s, Name{"OomKill"},
                                     Name{R"(a "quoted" pod)"}}},
          .rolled_back_at = noon + 6s,
          .increases = {{app, sized(7).of(app), noon + 8s}},
          .killed_at = sized(8),
          .busy_pods = {{PodId{1}, app, sized(9).of(app), noon + 9s}},
          .common_use = sized(10),
          .rescued_pods = {{PodId{2}, app, sized(11).of(app), noon + 10s, {noon, noon + 10s}}},
          .today = {3h, 11},
          .yesterday = {4h, 12},
          .day_began = noon - 3h};
}

nlohmann::json stored() {
  SavedHistory history{.saved_at = noon, .sample_count = 10};
  history.evidence = Evidence{5h, noon - 6h, noon, 2, noon - 1h, {{noon + 12h, {1 << 30}}}};
  history.sizes = std::make_shared<const SizeRecord>(full_record());
  return nlohmann::json::parse(encode_checkpoint({.history = history}));
}

CheckpointPtr read(const nlohmann::json& object) {
  return objects::must(parse_as<CheckpointPtr>(kinds::checkpoint, object.dump()));
}

TEST(StoredSizes, AreReadAsTheyWereWritten) {
  const auto checkpoint = read(stored());
  ASSERT_TRUE(checkpoint->history.sizes);
  EXPECT_TRUE(*checkpoint->history.sizes == full_record());
  EXPECT_TRUE(checkpoint->history.evidence ==
              (Evidence{5h, noon - 6h, noon, 2, noon - 1h, {{noon + 12h, {1 << 30}}}}));
}

TEST(StoredSizes, AreIgnoredOnceAnotherProgramHasWrittenTheCheckpoint) {
  auto object = stored();
  object["status"]["totalSamplesCount"] = 11;
  EXPECT_FALSE(read(object)->history.sizes);
  EXPECT_FALSE(read(object)->history.evidence);
}

TEST(StoredSizes, ThatAreDamagedLeaveTheRestOfTheCheckpoint) {
  auto object = stored();
  object["metadata"]["annotations"][decreases_annotation] = R"({"version": 1, "sizes": [)";
  const auto checkpoint = read(object);
  EXPECT_EQ(checkpoint->damaged_annotation, decreases_annotation);
  EXPECT_EQ(checkpoint->history.sample_count, 10);
  EXPECT_FALSE(checkpoint->history.sizes);
}

}  // namespace
}  // namespace plumb::kube
