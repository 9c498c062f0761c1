#include "actors/cluster/custom_owner_reader.hpp"

#include <map>
#include <set>

#include "kube/client/custom_owner_read.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class CustomOwnerReaderActor final : public Actor<msg::CustomOwnerReader> {
 public:
  CustomOwnerReaderActor(caf::actor_config& config, const Context& context, Duration interval)
      : Actor(config, "custom_owner_reader", context), interval_(interval) {}

 private:
  using Need = sizing::OwnerNeed;

  static constexpr std::size_t most_in_flight = 4;
  /// However many owners there are, keeping them fresh takes at most five reads a second.
  static constexpr Duration least_spacing = 200ms;

  struct Tracked {
    Need need = Need::scale;
    kube::CustomOwner reading;
    Backoff backoff;
    /// Unset while it is being read.
    std::optional<Uptime> due;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::TrackOwner& track) {
          index_ = track.index;
          const auto [at, is_new] = owners_.try_emplace(track.owner, Tracked{track.need});
          if (is_new || at->second.due) schedule(track.owner, Uptime{});
          read_due();
        },
        on_wake([this] { read_due(); }),
    };
  }

  void release() override { index_ = nullptr; }

  void schedule(const sizing::OwnerKey& key, Uptime due) {
    if (const auto earlier = std::exchange(owners_.at(key).due, due))
      schedule_.erase({*earlier, key});
    schedule_.emplace(due, key);
  }

  void read_due() {
    while (!schedule_.empty() && in_flight_ < most_in_flight && is_due(schedule_.begin()->first)) {
      const auto key = std::move(schedule_.extract(schedule_.begin()).value().second);
      auto& owner = owners_.at(key);
      owner.due.reset();
      ++in_flight_;
      proceed(key, std::make_shared<kube::CustomOwnerRead>(key.ns, key.ref,
                                                           owner.need == Need::scale_and_controller,
                                                           owner.reading, served_));
    }
  }

  void proceed(const sizing::OwnerKey& key, const std::shared_ptr<kube::CustomOwnerRead>& read) {
    auto request = read->next_request();
    if (!request) {
      finish(key, *read);
      return;
    }
    call(std::move(*request), [this, key, read](const kube::Response& response) {
      read->finish(response);
      proceed(key, read);
    });
  }

  /// Logs only transient failures. The status of the affected VPAs reports the others.
  Duration wait_after(const sizing::OwnerKey& key, const kube::CustomOwnerRead& read) {
    auto& backoff = owners_.at(key).backoff;
    for (const auto& [resource, response] : read.failures()) {
      if (!response.is_transient()) continue;
      failures_.warn(uptime(), "owner_read_failed",
                     {{"namespace", key.ns}, {"owner", key.ref}, {"error", describe(response)}});
      return backoff.next(runtime(), response.retry_after);
    }
    backoff.reset();
    return interval_;
  }

  void finish(const sizing::OwnerKey& key, const kube::CustomOwnerRead& read) {
    owners_.at(key).reading = read.owner();
    const auto wait = std::max<Duration>(wait_after(key, read), least_spacing * owners_.size());
    ask<msg::StillNeeded>(index_, msg::OwnerRead{key, read.owner()},
                          [this, key, wait](std::optional<msg::StillNeeded> answer) {
                            --in_flight_;
                            const auto need = answer ? answer->need : Need::nothing;
                            if (need == Need::nothing) {
                              owners_.erase(key);
                            } else {
                              const bool needs_more =
                                  std::exchange(owners_.at(key).need, need) < need;
                              schedule(key, needs_more ? uptime() : uptime() + wait);
                            }
                            read_due();
                          });
  }

  Duration interval_;
  msg::ClusterIndex index_;
  std::map<sizing::OwnerKey, Tracked> owners_;
  std::set<std::pair<Uptime, sizing::OwnerKey>> schedule_;
  kube::CustomOwnerRead::ServedKinds served_;
  std::size_t in_flight_ = 0;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::CustomOwnerReader spawn_custom_owner_reader(const Context& context, Duration interval) {
  return context.system.spawn<CustomOwnerReaderActor>(context, interval);
}

}  // namespace plumb::actors
