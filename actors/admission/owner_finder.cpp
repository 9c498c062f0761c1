#include "actors/admission/children.hpp"
#include "kube/base/token_bucket.hpp"
#include "kube/client/custom_owner_read.hpp"

namespace plumb::actors {
namespace {

class OwnerFinderActor final : public Actor<msg::OwnerFinder> {
 public:
  OwnerFinderActor(caf::actor_config& config, const Context& context)
      : Actor(config, "owner_finder", context) {}

 private:
  using Wanted = std::pair<sizing::OwnerKey, Name>;

  static constexpr Duration timeout = 1s;

  Behavior make_behavior() override {
    return {[this](msg::FindOwner& find) { begin(std::move(find)); }};
  }

  void release() override {
    while (!waiting_.empty()) finish(waiting_.begin()->first, false);
  }

  void begin(msg::FindOwner find) {
    const Wanted wanted{find.owner, find.uid};
    if (!waiting_.contains(wanted) && searches_.take(1, uptime()) == 0) {
      find.then(false, std::nullopt);
      return;
    }
    // A new ReplicaSet makes many pods at once, and one answer serves them all.
    auto& callbacks = waiting_[wanted];
    callbacks.push_back(std::move(find.then));
    if (callbacks.size() > 1) return;
    const auto& [ns, ref] = wanted.first;
    if (const auto* const kind = kube::builtin_kind(ref)) {
      read_workload(wanted, *kind);
    } else {
      read_custom(
          wanted, uptime() + timeout,
          std::make_shared<kube::CustomOwnerRead>(ns, ref, false, kube::CustomOwner{}, served_));
    }
  }

  void read_workload(const Wanted& wanted, const kube::Kind& kind) {
    const auto& [ns, ref] = wanted.first;
    call_within(timeout, {.path = kind.path({ns, ref.name}, "")},
                [this, wanted, &kind](const kube::Response& response) {
                  const auto& uid = wanted.second;
                  const auto read = kube::parse_as<kube::WorkloadPtr>(kind, response.body);
                  if (response.ok() && read && (uid.empty() || uid == (*read)->meta.uid)) {
                    finish(wanted, true, (*read)->controller);
                  } else {
                    finish(wanted, false);
                  }
                });
  }

  void read_custom(const Wanted& wanted, Uptime deadline,
                   const std::shared_ptr<kube::CustomOwnerRead>& read) {
    auto request = read->next_request();
    const auto left = deadline - uptime();
    if (!request || left <= 0s) {
      finish(wanted, read->owner().has_uid(wanted.second));
      return;
    }
    call_within(left, std::move(*request),
                [this, wanted, deadline, read](const kube::Response& response) {
                  read->finish(response);
                  read_custom(wanted, deadline, read);
                });
  }

  /// The time in the gateway's queue counts too.
  void call_within(Duration limit, kube::Request request, OnResponse then) {
    request.lane = kube::Lane::urgent;
    request.timeout = limit;
    ask<msg::Reply>(
        context().api.gateway, msg::Call{std::move(request)},
        [then = std::move(then)](std::optional<msg::Reply> reply) {
          then(reply ? std::move(reply->response)
                     : kube::Response{.failure = kube::Failure::timed_out});
        },
        limit);
  }

  void finish(const Wanted& wanted, bool is_found,
              const std::optional<kube::ObjectRef>& parent = {}) {
    if (is_found) searches_.give_back(1);
    const auto callbacks = waiting_.extract(wanted);
    for (const auto& then : callbacks.mapped()) then(is_found, parent);
  }

  std::map<Wanted, std::vector<decltype(msg::FindOwner::then)>> waiting_;
  kube::CustomOwnerRead::ServedKinds served_;
  /// Anyone can send a review, so searches that find nothing must not use up the API rate limit.
  kube::TokenBucket searches_{5, 32};
};

}  // namespace

msg::OwnerFinder spawn_owner_finder(const Context& context) {
  return context.system.spawn<OwnerFinderActor>(context);
}

}  // namespace plumb::actors
