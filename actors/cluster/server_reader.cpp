#include "actors/cluster/server_reader.hpp"

namespace plumb::actors {
namespace {

class ServerReaderActor final : public Actor<msg::ServerReader> {
 public:
  ServerReaderActor(caf::actor_config& config, const Context& context, msg::ClusterIndex index)
      : Actor(config, "server_reader", context), index_(std::move(index)) {}

 private:
  static constexpr Duration between_reads = 10min;

  Behavior make_behavior() override {
    read();
    return {on_wake([this] { read(); })};
  }

  void release() override { index_ = nullptr; }

  void get(std::string_view path, OnResponse then) {
    call({.path = std::string{path}, .timeout = 10s}, std::move(then));
  }

  void read() {
    get(kube::version_path, [this](kube::Response version) {
      get(kube::core_resources_path, [this, version = std::move(version)](const auto& resources) {
        finish(version, resources);
      });
    });
  }

  void finish(const kube::Response& version, const kube::Response& resources) {
    const auto server = with_replies(known_, version.body, resources.body);
    if (std::exchange(known_, server) != server) {
      log::info("api_server_read", {{"version", server.release ? server.release->str() : "unknown"},
                                    {"resizes_in_place", server.resizes ? "true" : "false"}});
    }
    const bool is_answered = !version.is_transient() && !resources.is_transient();
    // If only these two requests keep failing, that must not block the cache sync.
    constexpr int tries_before_guessing = 3;
    if (is_answered || ++failures_ >= tries_before_guessing) send(index_, msg::ServerRead{server});
    if (is_answered) backoff_.reset();
    wake_at(uptime() + (is_answered ? between_reads : backoff_.next(runtime())));
  }

  msg::ClusterIndex index_;
  kube::ServerFeatures known_;
  Backoff backoff_;
  int failures_ = 0;
};

}  // namespace

msg::ServerReader spawn_server_reader(const Context& context, msg::ClusterIndex index) {
  return context.system.spawn<ServerReaderActor>(context, std::move(index));
}

}  // namespace plumb::actors
