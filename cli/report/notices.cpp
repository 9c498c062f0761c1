#include "cli/report/summary.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/update/pause_text.hpp"

namespace plumb::cli::report {
namespace {

bool is_worth_a_notice(const kube::Condition& condition) {
  constexpr auto types = std::to_array<sizing::ConditionType>(
      {"HpaConflict", "SizedForHpa", "DecreaseRolledBack", "DecreasesPaused", "CappedByNodeSize",
       "LikelyLeak", "ProportionalRuleTooLow", "HistoryNotImported"});
  const bool changes_no_size =
      sizing::has_type(condition, "SizedForHpa") &&
      (condition.reason == "OtherMetrics" || condition.reason == "AverageValue");
  return condition.status == "True" && !changes_no_size &&
         std::ranges::count(types, condition.type.view(), &sizing::ConditionType::name) > 0;
}

}  // namespace

std::vector<Notice> notices_on(const sizing::VpaView& view, Time now) {
  std::vector<Notice> notices;
  if (const auto* const pin = view.pin_at(now))
    notices.push_back({"Pinned", sizing::text_of(*pin).cause});
  if (const auto* const pause = view.pause_at(now))
    notices.push_back({"Paused", sizing::text_of(*pause, view.key().ns).cause});
  for (const auto& condition : view.vpa->status.conditions) {
    if (is_worth_a_notice(condition))
      notices.push_back({condition.type.str(), condition.message.str()});
  }
  return notices;
}

}  // namespace plumb::cli::report
