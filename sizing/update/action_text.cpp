#include "sizing/update/action_text.hpp"

namespace plumb::sizing {
namespace {

std::string occasion_for(const Action& action) {
  if (!action.ended_boosts.empty()) return "its startup boost is over";
  if (action.confirms_limit) return "its raised limit may not have been applied";
  if (action.stale_heap) return "its process must start again to size its heap from the new limit";
  if (action.need.is_for_pin) return "its size is pinned";
  if (action.need.ends_failed_trial) return "its trial failed";
  if (action.need.is_rescue) return "it is near its limit";
  if (action.joins_trial) return "it tries the smaller size";
  if (action.need.after_oom) return "it was OOM-killed";
  if (action.pod->node.empty()) return "it is unschedulable";
  if (action.need.is_for_limit_rule) return "a limit does not follow its rule";
  if (action.need.is_outside_bounds) return "a request is outside the bounds";
  return fmt::format("it is {:.0f}% from its size", 100 * action.need.change);
}

}  // namespace

std::string why(const Action& action) {
  if (action.why_not_resized.empty()) return occasion_for(action);
  return fmt::format("{}, and {}", occasion_for(action), action.why_not_resized);
}

bool tells_of_failed_write(std::string_view text) {
  const auto has = [&](std::string_view words) {
    return text.find(words) != std::string_view::npos;
  };
  return has("the last request failed") || (has("refused the resize") && !has(" is invalid: "));
}

}  // namespace plumb::sizing
