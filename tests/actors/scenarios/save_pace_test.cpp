#include "actors/recommender/save_pace.hpp"

#include <gtest/gtest.h>

namespace plumb::actors {
namespace {

struct Saving {
  std::size_t saves = 0;
  int batches = 0;
};

/// Saves all that the pace allows for half an hour, waking only when it says.
Saving save_for_half_an_hour(std::size_t vpas) {
  SavePace pace{RecommenderSettings{}};
  Saving saving;
  for (Uptime interval{1h}; interval < Uptime{1h} + 30min; interval += 1min) {
    pace.begin_interval(vpas);
    for (auto now = interval; now < interval + 1min; now = pace.next_chance()) {
      ++saving.batches;
      while (pace.take(now)) ++saving.saves;
    }
  }
  return saving;
}

TEST(SavePace, LosesNoneOfItsRateToBatching) {
  for (const std::size_t vpas : {1000U, 3000U, 5000U, 10'000U})
    EXPECT_GE(save_for_half_an_hour(vpas).saves, vpas * 30 / 28) << vpas;
}

TEST(SavePace, SavesAnyFleetWithinAnHour) {
  for (const std::size_t vpas : {15'000U, 20'000U, 50'000U, 150'000U})
    EXPECT_GE(save_for_half_an_hour(vpas).saves, vpas * 30 / 55) << vpas;
}

TEST(SavePace, WakesFourTimesAnIntervalWhileThatKeepsUp) {
  EXPECT_EQ(save_for_half_an_hour(1000).batches, 4 * 30);
}

}  // namespace
}  // namespace plumb::actors
