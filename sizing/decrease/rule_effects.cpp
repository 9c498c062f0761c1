#include "sizing/decrease/rule_effects.hpp"

#include "sizing/decrease/recent_use.hpp"

namespace plumb::sizing {

StatedRules::StatedRules(const VpaView& view) : view_(view) {
  if (view.settings->recommender.is_add_on()) amounts_ = rule_amounts_in(view.vpa->status);
}

RuleEffects StatedRules::effects_on(const Name& container, Resource resource) const {
  const auto& settings = view_.settings->recommender;
  if (!settings.is_add_on()) return {};
  const auto* const rule = settings.rule_for(container, resource);
  // The last good amount stays in effect while the annotation cannot be read.
  const auto* const stated = find_amount(amounts_, container, resource);
  if (!rule && !stated)
    return {.keeps_template = !view_.vpa->spec.policy_for(container).names_resources};
  if (rule ? rule->rule.is_only_source : stated->is_only_source) return {};
  if (!stated) return {.has_floor_rule = true, .is_need_unknown = true};
  RuleEffects effects{.has_floor_rule = true,
                      .is_need_unknown = stated->lacks_usage,
                      .gives_back = stated->shrunk_at.has_value(),
                      .amount = stated->amount};
  if (const auto& most = stated->most_used)
    effects.most_for_usage = {*most, limit_with_room(*most)};
  return effects;
}

bool StatedRules::was_in_surge(const Name& container, Resource resource, Amount used,
                               Time at) const {
  const auto* const stated = find_amount(amounts_, container, resource);
  return stated && stated->most_used && stated->shrunk_at > at && used > *stated->most_used;
}

}  // namespace plumb::sizing
