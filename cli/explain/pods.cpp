// Puts the plan's verdict on each pod into words. Those for holds are in hold_text.cpp.

#include <map>
#include <set>

#include "cli/common/human.hpp"
#include "cli/explain/explanation.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/action_text.hpp"
#include "sizing/update/plan.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::cli::explain {
namespace {

using Next = PodExplanation::Next;

template <class... Causes>
bool names_one_of(std::string_view reason, std::type_identity<std::variant<Causes...>>) {
  return ((reason == Causes::reason) || ...);
}

HoldExplanation hold_from_message(std::string_view reason, std::string_view message,
                                  HoldExplanation::Source source, std::optional<Time> at) {
  auto [object, cause, remedy] = sizing::split_description(message);
  return {.reason = std::string{reason},
          .cause = std::move(cause),
          .remedy = std::move(remedy),
          .source = source,
          .reported_at = at};
}

/// The hold in the status. Otherwise the one in the latest event, since the updater's RBAC may not
/// let it write a status.
std::optional<HoldExplanation> reported_hold(const Inputs& inputs) {
  const auto* const held = sizing::find_condition(inputs.view->vpa->status, "UpdateHeld");
  if (held && held->status == "True") {
    return hold_from_message(held->reason.view(), held->message.view(),
                             HoldExplanation::Source::status, held->since);
  }
  for (const auto& event : std::views::reverse(inputs.events)) {
    if (event.reason == "EvictedPod" || event.reason == "ResizedPod") break;
    if (names_one_of(event.reason, std::type_identity<sizing::Hold>{})) {
      return hold_from_message(event.reason, event.message, HoldExplanation::Source::event,
                               event.at);
    }
  }
  return std::nullopt;
}

std::vector<PodExplanation::Size> sizes_of(const kube::Pod& pod, const sizing::PodSize& size,
                                           bool is_resized) {
  std::vector<PodExplanation::Size> sizes;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    if (container.role == kube::ContainerRole::init) continue;
    auto& one = sizes.emplace_back(
        PodExplanation::Size{container.name, container.current(), container.current()});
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
sizing::Plan plan_as_a_new_leader(const Inputs& inputs, const sizing::UpdateRules& rules) {
  const auto& view = *inputs.view;
  sizing::ActionTracker tracker;
  tracker.observe(view, inputs.now);
  sizing::Replacements replacements;
  replacements.resume(view.vpa->status);
  sizing::Reverts reverts;
  reverts.resume(view.vpa->status);
  const auto quotas = [&] { return sizing::QuotaAccount{inputs.quotas}; };
  return sizing::plan_updates(
      {view, tracker, replacements, reverts, {}, rules, inputs.now, {.quotas = quotas}});
}

class PodExplainer {
 public:
  PodExplainer(const Inputs& inputs, const sizing::UpdateRules& rules, Explanation& explanation)
      : inputs_(inputs), rules_(rules), explanation_(explanation) {}

  void run() {
    take_report();
    plan_.for_each_hold([this](const sizing::HeldPod& held) { add(held); });
    for (const auto& action : plan_.actions) add(action);
    for (const auto& left : plan_.left) add(left);
    const sizing::PodSizer sizer{*inputs_.view, inputs_.now};
    for (auto& [pod, entry] : pods_) {
      if (pod->has_finished()) continue;
      entry.name = pod->meta.key.name;
      const auto size = sizer.size_of(*pod, {.joins_trial = joining_.contains(pod),
                                             .rescues = true,
                                             .restarts = restarting_.contains(pod)});
      entry.sizes = sizes_of(*pod, size, resized_.contains(pod));
      explanation_.pods.push_back(std::move(entry));
    }
    std::ranges::sort(explanation_.pods, {}, [this](const PodExplanation& entry) {
      return std::tuple{entry.name != inputs_.asked_pod, entry.next, entry.name.view()};
    });
    for (auto& hold : explanation_.holds) std::ranges::sort(hold.pods);
  }

 private:
  /// Only the leader knows about an unreachable webhook, a refused request or the rate limit. So
  /// a hold that the leader reports and this plan lacks applies to all of the plan's actions.
  void take_report() {
    bool is_new = reported_.has_value();
    plan_.for_each_hold([&](const sizing::HeldPod& held) {
      is_new = is_new && sizing::reason_of(held.hold) != reported_->reason;
    });
    // No event is recorded when a hold ends.
    if (!is_new || (reported_->source == HoldExplanation::Source::event && plan_.actions.empty()))
      return;
    explanation_.holds.push_back(*reported_);
    actions_are_held_ = !plan_.actions.empty();
  }

  void add(const sizing::HeldPod& held) {
    const bool waits_for_actions =
        actions_are_held_ && std::holds_alternative<sizing::holds::ToleranceUsed>(held.hold);
    hold_by(waits_for_actions ? explanation_.holds.front() : explained_hold(held.hold), held.pod);
  }

  void add(const sizing::Action& action) {
    const bool is_resize = action.method == sizing::UpdateMethod::in_place;
    if (is_resize) resized_.insert(action.pod);
    if (action.joins_trial) joining_.insert(action.pod);
    if (action.stale_heap) restarting_.insert(action.pod);
    if (actions_are_held_) {
      hold_by(explanation_.holds.front(), action.pod);
      return;
    }
    pods_[action.pod] = {.next = is_resize ? Next::resize : Next::eviction,
                         .why = sizing::why(action)};
  }

  void add(const sizing::LeftPod& left) {
    using enum sizing::Leave::Reason;
    const bool is_later = left.why.reason == boost_running || left.why.reason == too_young;
    pods_[left.pod] = {.next = is_later ? Next::later : Next::nothing,
                       .why = words_for(left, rules_, inputs_.now),
                       .at = left.why.until};
  }

  void hold_by(HoldExplanation& hold, const kube::PodPtr& pod) {
    hold.pods.push_back(pod->meta.key.name);
    pods_.try_emplace(pod, PodExplanation{.next = Next::held, .why = hold.reason});
  }

  HoldExplanation& explained_hold(const sizing::Hold& hold) {
    auto [object, cause, remedy] =
        sizing::text_of(hold, sizing::sized_by(inputs_.view->pin_at(inputs_.now)));
    HoldExplanation found{std::string{sizing::reason_of(hold)}, std::move(object), std::move(cause),
                          std::move(remedy)};
    if (reported_ && reported_->reason == found.reason) {
      found.source = reported_->source;
      found.reported_at = reported_->reported_at;
      // explain reads no nodes, so only the leader's message can name the node.
      const auto* const cordoned = std::get_if<sizing::holds::NodeUnschedulable>(&hold);
      if (cordoned && cordoned->node.empty()) {
        found.cause = reported_->cause;
        found.remedy = reported_->remedy;
      }
    }
    auto& holds = explanation_.holds;
    const auto known = std::ranges::find_if(holds, [&](const HoldExplanation& one) {
      return one.reason == found.reason && one.cause == found.cause;
    });
    return known != holds.end() ? *known : holds.emplace_back(std::move(found));
  }

  const Inputs& inputs_;
  const sizing::UpdateRules& rules_;
  Explanation& explanation_;
  sizing::Plan plan_ = plan_as_a_new_leader(inputs_, rules_);
  std::optional<HoldExplanation> reported_ = reported_hold(inputs_);
  std::map<kube::PodPtr, PodExplanation> pods_;
  std::set<kube::PodPtr> resized_;
  /// Those that would join a trial.
  std::set<kube::PodPtr> joining_;
  /// Those that would be replaced for their heap.
  std::set<kube::PodPtr> restarting_;
  /// If set, the first of the explanation's holds applies to them.
  bool actions_are_held_ = false;
};

}  // namespace

void explain_pods(const Inputs& inputs, const sizing::UpdateRules& rules,
                  Explanation& explanation) {
  PodExplainer{inputs, rules, explanation}.run();
}

}  // namespace plumb::cli::explain
