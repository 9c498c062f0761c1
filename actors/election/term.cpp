#include "actors/election/term.hpp"

#include "actors/leader/event_recorder.hpp"
#include "actors/leader/status_writer.hpp"
#include "actors/recommender/recommender.hpp"
#include "actors/updater/updater.hpp"

namespace plumb::actors {
namespace {

class TermActor final : public Actor<msg::Term> {
 public:
  TermActor(caf::actor_config& config, const Context& context, const Settings* settings,
            msg::ClusterIndex index, msg::Gateway prometheus)
      : Actor(config, "term", context),
        settings_(*settings),
        index_(std::move(index)),
        prometheus_(std::move(prometheus)) {}

 private:
  Behavior make_behavior() override {
    const auto writes_in_flight = static_cast<std::size_t>(settings_.writes_in_flight);
    const auto leader = std::make_shared<const LeaderContext>(
        LeaderContext{context(), settings_, std::move(index_),
                      adopt(spawn_status_writer(context(), writes_in_flight)),
                      adopt(spawn_event_recorder(context())), std::move(prometheus_)});
    if (settings_.recommender) recommender_ = adopt(spawn_recommender(leader));
    if (settings_.updater) updater_ = adopt(spawn_updater(leader));
    return {
        [this](msg::WindDown) {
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
  }

  const Settings& settings_;
  msg::ClusterIndex index_;
  msg::Gateway prometheus_;
  msg::Recommender recommender_;
  msg::Updater updater_;
};

}  // namespace

msg::Term spawn_term(const Context& context, const Settings& settings, msg::ClusterIndex index,
                     msg::Gateway prometheus) {
  return context.system.spawn<TermActor>(context, &settings, std::move(index),
                                         std::move(prometheus));
}

}  // namespace plumb::actors
