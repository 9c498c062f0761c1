#include "actors/leader/warning_events.hpp"

#include <algorithm>

#include "actors/telemetry/log.hpp"
#include "sizing/update/hold.hpp"

namespace plumb::actors {
namespace {

/// Empty if the condition gets no event here.
std::string_view event_reason_for(const kube::Condition& condition) {
  const auto* const row = sizing::find_condition_row(condition.type.view());
  if (!row || row->warns != sizing::Warns::yes) return "";
  return row->warning_reason.empty() || condition.reason == row->warning_reason ? row->type : "";
}

/// `ConfigUnsupported` keeps upstream's message, so only its event says how to fix the problem.
std::string with_remedy(const kube::Vpa& vpa, const kube::Condition& condition) {
  if (!sizing::has_type(condition, "ConfigUnsupported")) return condition.message.str();
  return sizing::describe(sizing::unusable(vpa, condition.message));
}

}  // namespace

std::vector<kube::Event> WarningEvents::announce(const kube::Vpa& vpa,
                                                 const sizing::StatusPart& part) {
  std::uint32_t all = 0;
  for (const auto& condition : part.conditions) {
    if (!event_reason_for(condition).empty())
      all += static_cast<std::uint32_t>(condition.message.hash());
  }
  std::vector<kube::Event> events;
  if (std::exchange(last_announced_, all) == all) return events;
  for (const auto& condition : part.conditions) {
    const auto reason = event_reason_for(condition);
    const auto is_same = [&](const kube::Condition& stored) {
      return stored.type == condition.type && stored.message == condition.message;
    };
    if (reason.empty() || std::ranges::any_of(vpa.status.conditions, is_same)) continue;
    auto message = with_remedy(vpa, condition);
    log::warning("vpa_needs_attention",
                 {{"vpa", vpa.meta.key}, {"reason", reason}, {"detail", message}});
    events.push_back({&kube::kinds::vpa, vpa.meta.key, vpa.meta.uid, "vpa-recommender", reason,
                      std::move(message), true});
  }
  return events;
}

}  // namespace plumb::actors
