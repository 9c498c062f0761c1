#include "actors/leader/trouble_notice.hpp"

#include <algorithm>

#include "actors/telemetry/log.hpp"
#include "sizing/update/hold.hpp"

namespace plumb::actors {
namespace {

constexpr std::array troubles{
    sizing::config_unsupported_condition, sizing::unknown_container_condition,
    sizing::outranked_condition,          sizing::hpa_conflict_condition,
    sizing::node_cap_condition,           sizing::rule_problem_condition,
    sizing::oom_raises_condition,         sizing::unknown_estimator_condition,
    sizing::invalid_annotation_condition};

bool is_trouble(const kube::Condition& condition) {
  return std::ranges::count(troubles, condition.type.view()) > 0 && condition.reason != "LeftToHpa";
}

/// `ConfigUnsupported` keeps upstream's wording, which has no remedy.
std::string with_remedy(const kube::Vpa& vpa, const kube::Condition& condition) {
  if (condition.type != sizing::config_unsupported_condition) return condition.message.str();
  return sizing::describe(sizing::unusable(vpa, condition.message));
}

}  // namespace

std::vector<kube::Event> TroubleNotice::announce(const kube::Vpa& vpa,
                                                 const sizing::StatusPart& part) {
  std::uint32_t all = 0;
  for (const auto& condition : part.conditions) {
    if (is_trouble(condition)) all += static_cast<std::uint32_t>(condition.message.hash());
  }
  std::vector<kube::Event> events;
  if (std::exchange(told_, all) == all) return events;
  for (const auto& condition : part.conditions) {
    const auto* const stored = sizing::find_condition(vpa.status, condition.type.view());
    if (!is_trouble(condition) || (stored && stored->message == condition.message)) continue;
    const auto reason = *std::ranges::find(troubles, condition.type.view());
    auto message = with_remedy(vpa, condition);
    log::warning("vpa_needs_attention",
                 {{"vpa", vpa.meta.key}, {"reason", reason}, {"detail", message}});
    events.push_back({&kube::kinds::vpa, vpa.meta.key, vpa.meta.uid, "vpa-recommender", reason,
                      std::move(message), true});
  }
  return events;
}

}  // namespace plumb::actors
