#include "actors/admission/children.hpp"

namespace plumb::actors {
namespace {

class OwnerFinderActor final : public Actor<msg::OwnerFinder> {
 public:
  OwnerFinderActor(caf::actor_config& config, const Context& context)
      : Actor(config, "owner_finder", context) {}

 private:
  static constexpr Duration patience = 1s;
  static constexpr std::size_t most_in_flight = 32;

  Behavior make_behavior() override {
    return {[this](msg::FindParent& find) { begin(std::move(find)); }};
  }

  void release() override {
    while (!waiting_.empty()) finish(waiting_.begin()->first, std::nullopt);
  }

  void begin(msg::FindParent find) {
    const auto owner = find.owner;
    if (!waiting_.contains(owner) && waiting_.size() >= most_in_flight) {
      find.found(std::nullopt);
      return;
    }
    // A new ReplicaSet makes many pods at once, and one answer serves them all.
    auto& askers = waiting_[owner];
    askers.push_back(std::move(find.found));
    if (askers.size() > 1) return;
    const auto* const kind = kube::builtin_kind(owner.ref);
    ask<msg::Reply>(
        context().api.gateway,
        msg::Call{{.path = kind->path({owner.ns, owner.ref.name}, ""),
                   .lane = kube::Lane::urgent,
                   .timeout = patience}},
        [this, owner, kind](const std::optional<msg::Reply>& reply) {
          kube::WorkloadPtr workload;
          if (reply && reply->response.ok()) {
            workload =
                kube::parse_as<kube::WorkloadPtr>(*kind, reply->response.body).value_or(nullptr);
          }
          finish(owner, workload ? workload->controller : std::nullopt);
        },
        patience);
  }

  void finish(const sizing::OwnerKey& owner, const std::optional<kube::ObjectRef>& parent) {
    const auto askers = waiting_.extract(owner);
    for (const auto& found : askers.mapped()) found(parent);
  }

  std::map<sizing::OwnerKey, std::vector<decltype(msg::FindParent::found)>> waiting_;
};

}  // namespace

msg::OwnerFinder spawn_owner_finder(const Context& context) {
  return context.system.spawn<OwnerFinderActor>(context);
}

}  // namespace plumb::actors
