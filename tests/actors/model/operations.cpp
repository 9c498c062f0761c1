#include "tests/actors/model/operator.hpp"

namespace plumb::model {

Verdict simulate_operations(std::uint64_t seed) {
  constexpr Duration longest_outage = 15min;
  World world{seed};
  world.settings.election.reset();
  std::deque<Operator> operators;
  for (int index = 0; index < 3; ++index)
    operators.emplace_back(world, fmt::format("operated-{}", index), longest_outage);
  world.run_for(2min);
  world.start();
  while (world.time.elapsed() < 1h) {
    // Often while Plumb is still at work after the last deed.
    world.run_for(world.time.between(0s, world.time.chance(0.7) ? 20s : 6min));
    operators[world.time.below(operators.size())].act();
  }
  for (auto& one : operators) one.apply_remedies();
  Verdict verdict;
  for (auto& one : operators) one.expect_every_pod_sized(longest_outage + 15min, verdict);
  std::ranges::copy(world.violations(), std::back_inserter(verdict.violations));
  return verdict;
}

}  // namespace plumb::model
