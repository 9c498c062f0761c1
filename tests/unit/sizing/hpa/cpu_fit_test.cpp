#include "sizing/hpa/cpu_fit.hpp"

#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "sizing/base/amounts.hpp"

namespace plumb::objects {
namespace {

std::int64_t drawn_below(std::int64_t bound, std::mt19937_64& random) {
  return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(bound));
}

TEST(DividedRequests, AddUpAndMoveOnlyInOneDirection) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<sizing::CpuShare> shares(1 + random() % 4);
    std::int64_t in_template = 0;
    for (auto& share : shares) {
      share = {{10 + drawn_below(4000, random)}, {10}, {100'000}, {drawn_below(9000, random)}};
      in_template += share.in_template.value;
    }
    const auto request = 40 + drawn_below(20'000, random);
    const auto divided = divide_request({request}, shares);
    std::int64_t sum = 0;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      sum += divided[index].value;
      ASSERT_GE((divided[index].value - shares[index].in_template.value) * (request - in_template),
                0);
    }
    ASSERT_GE(sum, request);
    ASSERT_LT(sum, request + std::ssize(shares));
  }
}

TEST(DividedRequests, KeepTheirLeastPartsAndNoMore) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<sizing::CpuShare> shares(1 + random() % 4);
    std::int64_t in_template = 0;
    for (auto& share : shares) {
      share = {{100 + drawn_below(4000, random)}, {10}, {100'000}, {drawn_below(9000, random)}};
      in_template += share.in_template.value;
    }
    const Amount request{1 + drawn_below(in_template, random)};
    const auto free = divide_request(request, shares);
    for (auto& share : shares) {
      const auto part =
          static_cast<double>(share.in_template.value) / static_cast<double>(in_template);
      share.least_part = random() % 3 == 0 ? 0 : part;
    }
    const auto divided = divide_request(request, shares);
    const auto sum = std::accumulate(divided.begin(), divided.end(), Amount{}, sizing::plus);
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const auto part =
          std::min(sizing::times(sum, shares[index].least_part), shares[index].in_template);
      ASSERT_LE(std::abs(divided[index].value - std::max(part, free[index]).value), 4);
    }
  }
}

}  // namespace
}  // namespace plumb::objects
