#include "actors/election/term.hpp"

#include "actors/leader/dry_run_writers.hpp"
#include "actors/leader/event_recorder.hpp"
#include "actors/leader/status_writer.hpp"
#include "actors/policy/policy_controller.hpp"
#include "actors/recommender/recommender.hpp"
#include "actors/updater/updater.hpp"

namespace plumb::actors {
namespace {

class TermActor final : public Actor<msg::Term> {
 public:
  TermActor(caf::actor_config& config, std::shared_ptr<LeaderContext> leader)
      : Actor(config, "term", leader->base),
        settings_(leader->settings),
        leader_(std::move(leader)) {}

 private:
  Behavior make_behavior() override {
    const auto leader = std::move(leader_);
    if (settings_.is_dry_run) {
      leader->status = adopt(spawn_status_comparer(context(), leader->index));
      leader->events = adopt(spawn_event_logger(context()));
    } else {
      leader->status = adopt(
          spawn_status_writer(context(), static_cast<std::size_t>(settings_.writes_in_flight)));
      leader->events = adopt(spawn_event_recorder(context()));
    }
    if (settings_.recommender) recommender_ = adopt(spawn_recommender(leader));
    if (settings_.updater) updater_ = adopt(spawn_updater(leader));
    if (settings_.applies_policies) policies_ = adopt(spawn_policy_controller(*leader));
    return {
        [this](msg::WindDown) {
          stop(policies_);
          stop(updater_);
          auto promise = make_response_promise<msg::Done>();
          ask<msg::Done>(
              recommender_, msg::WindDown{},
              [promise](std::optional<msg::Done>) mutable { promise.deliver(msg::Done{}); },
              settings_.shutdown_save_time);
          return promise;
        },
    };
  }

  void release() override {
    recommender_ = nullptr;
    updater_ = nullptr;
    policies_ = nullptr;
  }

  const Settings& settings_;
  std::shared_ptr<LeaderContext> leader_;
  msg::Recommender recommender_;
  msg::Updater updater_;
  msg::PolicyController policies_;
};

}  // namespace

msg::Term spawn_term(LeaderContext leader) {
  auto& system = leader.base.system;
  return system.spawn<TermActor>(std::make_shared<LeaderContext>(std::move(leader)));
}

}  // namespace plumb::actors
