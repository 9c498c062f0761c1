#include "tests/bench/rush.hpp"

#include "tests/bench/oom_kills.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {

Rush::Rush(const Fleet& fleet, Cluster& cluster, std::int64_t first_victim, Duration between_kills)
    : fleet_(fleet),
      cluster_(cluster),
      first_victim_(first_victim),
      between_kills_(between_kills) {}

void Rush::kill_if_due() {
  const auto now = sandbox::now();
  if (!next_kill_) next_kill_ = now + between_kills_;
  const auto victim = first_victim_ + std::ssize(kills_) * fleet_.shape().vpas / oom_kills_per_step;
  if (now < *next_kill_ || victim >= fleet_.shape().vpas) return;
  next_kill_ = now + between_kills_;
  kills_.push_back(std::async(std::launch::async, time_oom_kill_until_resize,
                              std::cref(cluster_.admin()), std::cref(fleet_), victim));
}

Rush::Result Rush::finish() {
  Result result{bystander_.tail_latency()};
  for (auto& kill : kills_)
    result.slowest_oom_resize = std::max(result.slowest_oom_resize.value_or(0s), kill.get());
  return result;
}

}  // namespace plumb::bench
