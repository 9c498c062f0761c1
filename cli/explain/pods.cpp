// Puts the plan's verdict on each pod into words. Those for holds are in hold_text.cpp.

#include <map>
#include <set>

#include "cli/common/human.hpp"
#include "cli/explain/explanation.hpp"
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

/// A message is for people, so it is shown as it is. It already includes the remedy.
Obstacle obstacle_from(std::string_view reason, std::string_view message, Obstacle::Source source,
                       std::optional<Time> at) {
  return {.reason = std::string{reason},
          .cause = std::string{message},
          .source = source,
          .reported_at = at};
}

/// The hold in the status. Otherwise the one in the latest event, since the updater's RBAC may not
/// let it write a status.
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

std::vector<PodStory::Size> sizes_of(const kube::Pod& pod, const sizing::VpaView& view,
                                     bool is_resized) {
  const auto capped = pod.node.empty() ? sizing::under_previous_size(*view.vpa) : std::nullopt;
  const auto& vpa = capped ? *capped : *view.vpa;
  const auto size = sizing::size_pod(pod, vpa.spec, vpa.recommendation(), *view.limits);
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
  if (action.confirms_limit) return "its raised limit may not have been applied";
  if (action.need.after_oom) return "it was OOM-killed";
  if (action.pod->node.empty()) return "it is unschedulable";
  if (action.need.is_outside_bounds) return "a request is outside the bounds";
  return fmt::format("it is {:.0f}% from its size", 100 * action.need.change);
}

std::string words_for(const sizing::LeftPod& left, const sizing::UpdateRules& rules, Time now) {
  using enum sizing::Leave::Reason;
  switch (left.why.reason) {
    case finished:
      return "it has finished";
    case terminating:
      return "it is terminating";
    case unschedulable:
      return "it has been unschedulable for " + human(now - *left.pod->unschedulable_since);
    case other_vpa:
      return fmt::format("the VPA {} sizes it", left.why.vpa);
    case not_owned:
      return "the target selects it, but does not own it";
    case update_in_flight:
      return "it is being updated";
    case boost_running:
      return left.why.until ? "its startup boost ends then" : "it is boosted until it is Ready";
    case mode_off:
      return "mode Off only recommends";
    case mode_initial:
      return "mode Initial sizes only new pods";
    case no_recommendation:
      return "there is no recommendation yet";
    case has_its_size:
      return "it has its size";
    case same_requests:
      return "a replacement would get the same requests";
    case change_too_small:
      return fmt::format("within the bounds, and the change is under {:g}%",
                         100 * rules.update_threshold);
    case too_young:
      break;
  }
  return "within the bounds, a pod is kept until it has run for " + human(rules.lifetime_threshold);
}

/// The plan that a newly elected leader would make, as far as the caller may read the cluster.
sizing::Plan plan_as_a_new_leader(const Evidence& evidence, sizing::UpdateRules rules) {
  const auto& view = *evidence.view;
  sizing::Ledger ledger;
  ledger.observe(view, evidence.now);
  sizing::Replacements replacements;
  replacements.resume(view.vpa->status);
  sizing::Reverts reverts;
  reverts.resume(view.vpa->status);
  auto cluster = sizing::ClusterLookups::in(evidence.inventory, view.key().ns);
  // The controller may read what the caller may not, so an unread kind must cause no hold.
  if (!evidence.knows_budgets) cluster.budgets_over = nullptr;
  if (!evidence.knows_node_autoscaler && rules.nodes_on_demand == sizing::NodesOnDemand::detect)
    rules.nodes_on_demand = sizing::NodesOnDemand::unknown;
  return sizing::plan_updates(
      {view, ledger, replacements, reverts, {}, rules, evidence.now, std::move(cluster)});
}

class PodExplainer {
 public:
  PodExplainer(const Evidence& evidence, const sizing::UpdateRules& rules, Explanation& explanation)
      : evidence_(evidence), rules_(rules), explanation_(explanation) {}

  void run() {
    take_report();
    plan_.for_each_hold([this](const sizing::HeldPod& held) { add(held); });
    for (const auto& action : plan_.actions) add(action);
    for (const auto& left : plan_.left) add(left);
    for (auto& [pod, story] : stories_) {
      if (pod->has_finished()) continue;
      story.name = pod->meta.key.name;
      story.sizes = sizes_of(*pod, *evidence_.view, resized_.contains(pod));
      explanation_.pods.push_back(std::move(story));
    }
    std::ranges::sort(explanation_.pods, {}, [this](const PodStory& story) {
      return std::tuple{story.name != evidence_.asked_pod, story.next, story.name.view()};
    });
    for (auto& obstacle : explanation_.obstacles) std::ranges::sort(obstacle.pods);
  }

 private:
  /// Only the leader knows about an unreachable webhook, a refused request or the rate limit. So
  /// a hold that the leader reports and this plan lacks applies to all of the plan's actions.
  void take_report() {
    bool is_news = reported_.has_value();
    plan_.for_each_hold([&](const sizing::HeldPod& held) {
      is_news = is_news && sizing::reason_of(held.hold) != reported_->reason;
    });
    // No event is recorded when a hold ends.
    if (!is_news || (reported_->source == Obstacle::Source::event && plan_.actions.empty())) return;
    explanation_.obstacles.push_back(*reported_);
    actions_are_held_ = !plan_.actions.empty();
  }

  void add(const sizing::HeldPod& held) {
    const bool waits_for_actions =
        actions_are_held_ && std::holds_alternative<sizing::holds::ToleranceUsed>(held.hold);
    hold_by(waits_for_actions ? explanation_.obstacles.front() : obstacle_for(held.hold), held.pod);
  }

  void add(const sizing::Action& action) {
    const bool is_resize = action.means == sizing::Means::in_place;
    if (is_resize) resized_.insert(action.pod);
    if (actions_are_held_) {
      hold_by(explanation_.obstacles.front(), action.pod);
      return;
    }
    auto why = motive_of(action);
    if (!action.why_not_resized.empty()) why += fmt::format(", and {}", action.why_not_resized);
    stories_[action.pod] = {.next = is_resize ? Next::resize : Next::eviction, .why = why};
  }

  void add(const sizing::LeftPod& left) {
    using enum sizing::Leave::Reason;
    const bool is_later = left.why.reason == boost_running || left.why.reason == too_young;
    stories_[left.pod] = {.next = is_later ? Next::later : Next::nothing,
                          .why = words_for(left, rules_, evidence_.now),
                          .at = left.why.until};
  }

  void hold_by(Obstacle& obstacle, const kube::PodPtr& pod) {
    obstacle.pods.push_back(pod->meta.key.name);
    stories_.try_emplace(pod, PodStory{.next = Next::held, .why = obstacle.reason});
  }

  Obstacle& obstacle_for(const sizing::Hold& hold) {
    auto [object, cause, remedy] = sizing::text_of(hold);
    Obstacle found{std::string{sizing::reason_of(hold)}, std::move(object), std::move(cause),
                   std::move(remedy)};
    if (reported_ && reported_->reason == found.reason) {
      found.source = reported_->source;
      found.reported_at = reported_->reported_at;
      // If the caller may not read nodes, only the leader's message can name the node.
      const auto* const cordoned = std::get_if<sizing::holds::NodeUnschedulable>(&hold);
      if (cordoned && cordoned->node.empty()) {
        found.cause = reported_->cause;
        found.remedy.clear();
      }
    }
    auto& obstacles = explanation_.obstacles;
    const auto known = std::ranges::find_if(obstacles, [&](const Obstacle& one) {
      return one.reason == found.reason && one.cause == found.cause;
    });
    return known != obstacles.end() ? *known : obstacles.emplace_back(std::move(found));
  }

  const Evidence& evidence_;
  const sizing::UpdateRules& rules_;
  Explanation& explanation_;
  sizing::Plan plan_ = plan_as_a_new_leader(evidence_, rules_);
  std::optional<Obstacle> reported_ = reported_hold(evidence_);
  std::map<kube::PodPtr, PodStory> stories_;
  std::set<kube::PodPtr> resized_;
  /// If set, the first of the explanation's holds applies to them.
  bool actions_are_held_ = false;
};

}  // namespace

void explain_pods(const Evidence& evidence, const sizing::UpdateRules& rules,
                  Explanation& explanation) {
  PodExplainer{evidence, rules, explanation}.run();
}

}  // namespace plumb::cli::explain
