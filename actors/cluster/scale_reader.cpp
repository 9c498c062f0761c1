#include "actors/cluster/scale_reader.hpp"

#include <map>
#include <set>

#include "kube/client/discovery.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class ScaleReaderActor final : public Actor<msg::ScaleReader> {
 public:
  ScaleReaderActor(caf::actor_config& config, const Context& context, Duration interval)
      : Actor(config, "scale_reader", context), interval_(interval) {}

 private:
  static constexpr std::size_t most_in_flight = 4;
  /// However many targets there are, keeping them fresh takes at most five requests a second.
  static constexpr Duration least_spacing = 200ms;

  struct Target {
    sizing::ScaleReading reading;
    Backoff backoff;
  };

  /// Why a step gave nothing. A definite answer ends what was known, and a passing fault does not.
  struct Miss {
    std::string cause;
    bool is_transient = false;
  };

  using KindKey = std::pair<Name, Name>;

  Behavior make_behavior() override {
    return {
        [this](const msg::TrackScale& track) {
          index_ = track.index;
          if (!targets_.try_emplace(track.target).second) return;
          schedule_.emplace(Uptime{}, track.target);
          read_due();
        },
        on_wake([this] { read_due(); }),
    };
  }

  void release() override { index_ = nullptr; }

  static KindKey kind_of(const sizing::OwnerKey& key) { return {key.ref.group, key.ref.kind}; }

  static Miss miss_of(const kube::Response& response) {
    return {describe(response), response.is_transient()};
  }

  void read_due() {
    while (!schedule_.empty() && in_flight_ < most_in_flight && is_due(schedule_.begin()->first)) {
      const auto key = std::move(schedule_.extract(schedule_.begin()).value().second);
      ++in_flight_;
      if (served_.contains(kind_of(key))) {
        read_scale(key);
      } else {
        discover(key);
      }
    }
  }

  void get(std::string path, OnResponse then) {
    call({.path = std::move(path), .timeout = 10s}, std::move(then));
  }

  void discover(const sizing::OwnerKey& key) {
    get(kube::group_path(key.ref.group), [this, key](const kube::Response& response) {
      if (response.is_not_found()) {
        finish(key,
               tl::unexpected(Miss{fmt::format("the API group {} is not served", key.ref.group)}));
      } else if (!response.ok()) {
        finish(key, tl::unexpected(miss_of(response)));
      } else {
        try_versions(key, kube::parse_group_versions(response.body).value_or(Versions{}),
                     {fmt::format("the API server knows no kind {}", key.ref.kind)});
      }
    });
  }

  using Versions = std::vector<std::string>;

  void try_versions(const sizing::OwnerKey& key, Versions versions, Miss so_far) {
    if (versions.empty()) {
      finish(key, tl::unexpected(std::move(so_far)));
      return;
    }
    const auto version = versions.front();
    versions.erase(versions.begin());
    get(kube::group_version_path(key.ref.group, version),
        [=, this](const kube::Response& response) {
          const auto plural =
              response.ok() ? kube::parse_plural(response.body, key.ref.kind).value_or("") : "";
          if (plural.empty()) {
            try_versions(key, versions, response.ok() ? so_far : miss_of(response));
            return;
          }
          served_[kind_of(key)] = {version, plural};
          read_scale(key);
        });
  }

  void read_scale(const sizing::OwnerKey& key) {
    get(kube::scale_path(key.ns, key.ref, served_.at(kind_of(key))),
        [this, key](const kube::Response& response) {
          // The kind may have moved to another version.
          if (response.is_not_found()) served_.erase(kind_of(key));
          if (!response.ok()) {
            finish(key, tl::unexpected(miss_of(response)));
            return;
          }
          finish(key, kube::parse_scale(response.body).map_error([](const Error& error) {
            return Miss{error.message};
          }));
        });
  }

  void finish(const sizing::OwnerKey& key, const tl::expected<kube::Scale, Miss>& scale) {
    auto& target = targets_.at(key);
    auto wait = std::max<Duration>(interval_, least_spacing * targets_.size());
    if (scale) {
      target = {{*scale}};
    } else if (scale.error().is_transient) {
      if (!target.reading.scale) target.reading.failure = Name{scale.error().cause};
      wait = std::max<Duration>(target.backoff.next(runtime()), least_spacing * targets_.size());
    } else {
      target.reading = {.failure = Name{scale.error().cause}};
    }
    ask<msg::StillTargeted>(index_, msg::ScaleRead{key, target.reading},
                            [this, key, wait](std::optional<msg::StillTargeted> answer) {
                              --in_flight_;
                              if (answer && answer->is_targeted) {
                                schedule_.emplace(uptime() + wait, key);
                              } else {
                                targets_.erase(key);
                              }
                              read_due();
                            });
  }

  Duration interval_;
  msg::ClusterIndex index_;
  std::map<sizing::OwnerKey, Target> targets_;
  std::set<std::pair<Uptime, sizing::OwnerKey>> schedule_;
  std::map<KindKey, kube::ServedKind> served_;
  std::size_t in_flight_ = 0;
};

}  // namespace

msg::ScaleReader spawn_scale_reader(const Context& context, Duration interval) {
  return context.system.spawn<ScaleReaderActor>(context, interval);
}

}  // namespace plumb::actors
