// What happens next to each pod, or what holds it.

#include "cli/common/human.hpp"
#include "cli/explain/explanation.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::cli::explain {
namespace {

using Next = PodStory::Next;

template <class... Causes>
bool names_one_of(std::string_view reason, std::type_identity<std::variant<Causes...>>) {
  return ((reason == Causes::reason) || ...);
}

/// The controller says `cause; remedy`.
Obstacle obstacle_from(std::string_view reason, std::string_view message, Obstacle::Source source,
                       std::optional<Time> at) {
  const auto cut = std::min(message.rfind("; "), message.size());
  return {.reason = std::string{reason},
          .cause = std::string{message.substr(0, cut)},
          .remedy = std::string{message.substr(std::min(cut + 2, message.size()))},
          .source = source,
          .reported_at = at};
}

std::vector<PodStory::Size> sizes_of(const kube::Pod& pod, const sizing::PodSize& size,
                                     bool is_resized) {
  std::vector<PodStory::Size> sizes;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    if (container.role == kube::ContainerRole::init) continue;
    auto& one = sizes.emplace_back(
        PodStory::Size{container.name, container.current(), container.current()});
    const auto sized = std::ranges::find(size.containers, index, &sizing::ContainerSize::index);
    // Only a resize reaches a container that a later webhook injects.
    if (sized == size.containers.end() || (container.is_injected && !is_resized)) continue;
    one.notes = sized->notes;
    for (const auto resource : all_resources) {
      if (const auto& request = sized->wanted.requests[resource])
        one.wanted.requests[resource] = request;
      if (const auto& limit = sized->wanted.limits[resource]) one.wanted.limits[resource] = limit;
    }
  }
  return sizes;
}

std::string motive_of(const sizing::Action& action) {
  if (!action.ended_boosts.empty()) return "its startup boost is over";
  if (action.confirms_limit) return "its raised limit may not be in force";
  if (action.need.after_oom) return "it was OOM-killed";
  if (action.pod->node.empty()) return "it has found no node";
  if (action.need.is_outside_bounds) return "a request is outside the bounds";
  return fmt::format("it is {:.0f}% from its size", 100 * action.need.change);
}

class PodExplainer {
 public:
  PodExplainer(const Evidence& evidence, const sizing::UpdateRules& rules, Explanation& explanation)
      : evidence_(evidence),
        view_(*evidence.view),
        vpa_(*view_.vpa),
        rules_(rules),
        explanation_(explanation),
        plan_(plan_as_a_new_leader()) {}

  void run() {
    take_report();
    for (const auto& group : view_.groups) {
      for (const auto& pod : group.pods) {
        if (!pod->has_finished()) explanation_.pods.push_back(story_of(pod, group));
      }
    }
    std::ranges::sort(explanation_.pods, {}, [this](const PodStory& story) {
      return std::tuple{story.name != evidence_.asked_pod, story.next, story.name.view()};
    });
    for (auto& obstacle : explanation_.obstacles) std::ranges::sort(obstacle.pods);
  }

 private:
  sizing::Plan plan_as_a_new_leader() const {
    sizing::Ledger ledger;
    ledger.observe(view_, evidence_.now);
    sizing::Replacements replacements;
    replacements.resume(vpa_.status);
    sizing::Reverts reverts;
    reverts.resume(vpa_.status);
    return sizing::plan_updates(
        {view_, ledger, replacements, reverts, {}, rules_, evidence_.now, [this] {
           return sizing::QuotaAccount{evidence_.quotas};
         }});
  }

  /// Only the leader knows of a webhook that is out of reach, a refusal or the rate limit. So a
  /// hold that it reports and the plan lacks is what stops the plan's actions.
  void take_report() {
    reported_ = reported_hold(evidence_);
    if (!reported_ || std::ranges::any_of(plan_.held, [this](const sizing::HeldPod& held) {
          return sizing::reason_of(held.hold) == reported_->reason;
        })) {
      return;
    }
    // No event says that a hold is over.
    if (reported_->source == Obstacle::Source::event && plan_.actions.empty()) return;
    explanation_.obstacles.push_back(*reported_);
    actions_are_held_ = !plan_.actions.empty();
  }

  PodStory story_of(const kube::PodPtr& pod, const sizing::PodGroup& group) {
    const auto capped = pod->node.empty() ? sizing::under_previous_size(vpa_) : std::nullopt;
    const auto& vpa = capped ? *capped : vpa_;
    const auto size = sizing::size_pod(*pod, vpa.spec, vpa.recommendation(), *view_.limits);
    const auto action = std::ranges::find(plan_.actions, pod, &sizing::Action::pod);
    const bool is_resized =
        action != plan_.actions.end() && action->means == sizing::Means::in_place;
    PodStory story{pod->meta.key.name, sizes_of(*pod, size, is_resized)};
    bool waits_for_actions = action != plan_.actions.end();
    for (const auto& [held, hold] : plan_.held) {
      if (held != pod) continue;
      if (actions_are_held_ && std::holds_alternative<sizing::holds::ToleranceUsed>(hold)) {
        waits_for_actions = true;
      } else {
        hold_by(obstacle_for(hold), story);
      }
    }
    if (waits_for_actions && actions_are_held_) {
      hold_by(explanation_.obstacles.front(), story);
    } else if (action != plan_.actions.end()) {
      story.next = action->means == sizing::Means::eviction ? Next::eviction : Next::resize;
      story.why = motive_of(*action);
      if (!action->why_not_resized.empty())
        story.why += fmt::format(", and {}", action->why_not_resized);
    } else if (story.next != Next::held) {
      explain_rest(*pod, group, size, story);
    }
    return story;
  }

  static void hold_by(Obstacle& obstacle, PodStory& story) {
    obstacle.pods.push_back(story.name);
    if (std::exchange(story.next, Next::held) != Next::held) story.why = obstacle.reason;
  }

  Obstacle& obstacle_for(const sizing::Hold& hold) {
    auto [object, cause, remedy] = sizing::text_of(hold);
    Obstacle found{std::string{sizing::reason_of(hold)}, std::move(object), std::move(cause),
                   std::move(remedy)};
    // This plan knows no nodes, and the leader can name the one.
    if (reported_ && reported_->reason == found.reason &&
        std::holds_alternative<sizing::holds::NodeUnschedulable>(hold)) {
      found.cause = reported_->cause;
      found.remedy = reported_->remedy;
    }
    auto& obstacles = explanation_.obstacles;
    const auto known = std::ranges::find_if(obstacles, [&](const Obstacle& one) {
      return one.reason == found.reason && one.cause == found.cause;
    });
    if (known != obstacles.end()) return *known;
    if (reported_ && reported_->reason == found.reason) {
      found.source = reported_->source;
      found.reported_at = reported_->reported_at;
    }
    return obstacles.emplace_back(std::move(found));
  }

  /// Why a pod is not in the plan at all.
  void explain_rest(const kube::Pod& pod, const sizing::PodGroup& group,
                    const sizing::PodSize& size, PodStory& story) const {
    const auto mode = vpa_.spec.mode();
    const auto need = sizing::need_of(pod, size, vpa_.spec, rules_, evidence_.now);
    if (!pod.is_live()) {
      story.why = "it is terminating";
    } else if (pod.unschedulable_since) {
      story.why = fmt::format("it has found no node for {}",
                              human(evidence_.now - *pod.unschedulable_since));
    } else if (!view_.controls(group) && !group.controlled_by.empty()) {
      story.why = fmt::format("the VPA {} sizes it", group.controlled_by);
    } else if (view_.controls(group) && vpa_.spec.has_boost() && sizing::is_boosted(pod) &&
               view_.server.can_resize(pod)) {
      story.next = Next::later;
      story.at = sizing::next_boost_expiry(pod, vpa_.spec);
      story.why = story.at ? "its startup boost ends then" : "it is boosted until it is Ready";
    } else if (mode == kube::UpdateMode::off) {
      story.why = "mode Off only recommends";
    } else if (!view_.controls(group)) {
      story.why = "the target selects it, but does not own it";
    } else if (vpa_.recommendation().empty()) {
      story.why = "there is no recommendation yet";
    } else if (!need.is_any() && !size.violation) {
      story.why = size.containers.empty() || sizing::differs_by_rounding_only(pod, size)
                      ? "it has its size"
                      : "a replacement would get the same requests";
    } else if (mode == kube::UpdateMode::initial) {
      story.why = "mode Initial sizes only new pods";
    } else {
      explain_wait(pod, need, story);
    }
  }

  void explain_wait(const kube::Pod& pod, const sizing::Need& need, PodStory& story) const {
    story.at = sizing::due_from(need, pod, rules_);
    if (story.at || need.change >= rules_.update_threshold) {
      story.next = Next::later;
      story.why = fmt::format("within the bounds, a pod is kept until it has run for {}",
                              human(rules_.lifetime_threshold));
    } else {
      story.why = fmt::format("within the bounds, and the change is under {:g}%",
                              100 * rules_.update_threshold);
    }
  }

  const Evidence& evidence_;
  const sizing::VpaView& view_;
  const kube::Vpa& vpa_;
  const sizing::UpdateRules& rules_;
  Explanation& explanation_;
  sizing::Plan plan_;
  std::optional<Obstacle> reported_;
  /// By the first obstacle.
  bool actions_are_held_ = false;
};

}  // namespace

std::optional<Obstacle> reported_hold(const Evidence& evidence) {
  const auto* const held =
      sizing::find_condition(evidence.view->vpa->status, sizing::update_held_condition);
  if (held && held->status == "True") {
    return obstacle_from(held->reason.view(), held->message.view(), Obstacle::Source::status,
                         held->since);
  }
  for (const auto& event : std::views::reverse(evidence.events)) {
    if (event.reason == "EvictedPod" || event.reason == "ResizedPod") break;
    if (names_one_of(event.reason, std::type_identity<sizing::Hold>{})) {
      return obstacle_from(event.reason, event.message, Obstacle::Source::event, event.at);
    }
  }
  return std::nullopt;
}

void explain_pods(const Evidence& evidence, const sizing::UpdateRules& rules,
                  Explanation& explanation) {
  PodExplainer{evidence, rules, explanation}.run();
}

}  // namespace plumb::cli::explain
