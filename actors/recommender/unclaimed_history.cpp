#include "actors/recommender/children.hpp"

namespace plumb::actors {
namespace {

class UnclaimedHistoryActor final : public Actor<msg::UnclaimedHistory> {
 public:
  UnclaimedHistoryActor(caf::actor_config& config, const Context& context, msg::ClusterIndex index,
                        const sizing::HistoryRules& rules)
      : Actor(config, "nursery", context),
        index_(std::move(index)),
        rules_(rules),
        gauge_(metrics()(metric::container_histories)) {}

 private:
  /// A pod that has been silent for this long, while others of its workload were not, is gone.
  static constexpr Duration pod_silence = 15min;

  struct UnclaimedWorkload {
    sizing::WorkloadHistory history;
    /// An absent workload is kept for one more read, since its new VPA may not have asked yet.
    bool was_absent = false;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::HandOver& hand_over) { begin_hand_over(hand_over); },
        [this](const msg::UnclaimedUsage& usage) { take(usage); },
    };
  }

  void release() override {
    workloads_.clear();
    index_ = nullptr;
    recount();
  }

  void take(const msg::UnclaimedUsage& usage) {
    std::erase_if(workloads_, [&](auto& entry) {
      const bool is_absent = !usage.by_workload.contains(entry.first);
      return is_absent && entry.second.was_absent;
    });
    for (auto& [workload, unclaimed] : workloads_) {
      unclaimed.was_absent = !usage.by_workload.contains(workload);
    }
    for (const auto& [workload, samples] : usage.by_workload) {
      if (samples.empty()) continue;
      auto& history = workloads_[workload].history;
      for (const auto& sample : samples) history[sample.container].add(sample, rules_);
      forget_gone_pods(history);
    }
    recount();
  }

  void forget_gone_pods(sizing::WorkloadHistory& history) const {
    const auto horizon = history.last_sample().value_or(Time{}) - pod_silence;
    for (auto& container : history) {
      container.memory().retain(
          [&](const kube::PeakWindow& window) { return window.last_sample >= horizon; }, rules_);
    }
  }

  void recount() {
    double histories = 0;
    for (const auto& [workload, unclaimed] : workloads_) {
      histories += static_cast<double>(unclaimed.history.size());
    }
    gauge_.Increment(histories - std::exchange(counted_, histories));
  }

  void begin_hand_over(const msg::HandOver& hand_over) {
    if (workloads_.empty()) return;
    ask<msg::Roots>(index_, msg::FindRoots{hand_over.view->key()},
                    [this, receiver = hand_over.receiver](const std::optional<msg::Roots>& found) {
                      if (found) finish_hand_over(found->roots, receiver);
                    });
  }

  void finish_hand_over(const std::vector<sizing::OwnerKey>& roots,
                        const msg::HistoryReceiver& receiver) {
    msg::Inherit inheritance;
    for (const auto& root : roots) {
      const auto unclaimed = workloads_.extract(root);
      if (unclaimed) inheritance.history.merge(unclaimed.mapped().history, rules_);
    }
    if (!inheritance.history.empty()) send(receiver, std::move(inheritance));
  }

  msg::ClusterIndex index_;
  sizing::HistoryRules rules_;
  std::map<sizing::OwnerKey, UnclaimedWorkload> workloads_;
  prometheus::Gauge& gauge_;
  double counted_ = 0;
};

}  // namespace

msg::UnclaimedHistory spawn_unclaimed_history(const LeaderContext& leader) {
  return leader.base.system.spawn<UnclaimedHistoryActor>(
      leader.base, leader.index, leader.settings.recommender->rules.history);
}

}  // namespace plumb::actors
