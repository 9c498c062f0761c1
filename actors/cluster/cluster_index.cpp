#include "actors/cluster/cluster_index.hpp"

#include "actors/cluster/policy_feed.hpp"
#include "actors/tracing/changes.hpp"
#include "sizing/inventory/input_checks.hpp"

namespace plumb::actors {
namespace {

class ClusterIndexActor final : public Actor<msg::ClusterIndex> {
 public:
  ClusterIndexActor(caf::actor_config& config, const Context& context,
                    std::shared_ptr<SharedInventory> inventory, std::vector<Watch> watches,
                    msg::CustomOwnerReader owners)
      : Actor(config, "cluster_index", context),
        inventory_(std::move(inventory)),
        watches_(std::move(watches)),
        awaited_(watches_),
        owners_(std::move(owners)) {
    std::erase_if(awaited_, [](const Watch& watch) { return watch.source.watch_only; });
  }

 private:
  Behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) {
      std::erase_if(subscribers_, [&](const auto& one) { return one.address() == down.source; });
      if (policy_subscriber_.address() == down.source) policy_subscriber_ = nullptr;
    });
    report_readiness();
    return {
        [this](const msg::ObjectsChanged& message) { apply(message); },
        [this](const msg::Listed& listed) { finish_list(listed); },
        [this](msg::Subscribe& subscription) { subscribe(std::move(subscription.subscriber)); },
        [this](msg::SubscribeToPolicies& subscription) {
          policy_subscriber_ = std::move(subscription.subscriber);
          monitor(policy_subscriber_);
          policy_feed_.restart();
          publish_for_policies();
        },
        [this](const msg::ResendNamespaces& resend) {
          policy_feed_.resend(resend.namespaces);
          publish_for_policies();
        },
        [this](msg::AwaitSync) {
          auto promise = make_response_promise<msg::Done>();
          awaiting_sync_.push_back(promise);
          answer_if_synced();
          return promise;
        },
        [this](msg::AwaitRequiredLists) {
          auto promise = make_response_promise<msg::Done>();
          awaiting_required_.push_back(promise);
          answer_if_synced();
          return promise;
        },
        [this](const msg::WatchState& state) { set_watch_state(state); },
        [this](msg::Attribute& read) {
          checks_.check(read.usage, inventory(), now());
          report_faults();
          inventory_->write([](auto& inventory) { inventory.refresh_views(); });
          publish();
          return msg::Attributed{inventory().attribute(read.usage, read.with_unclaimed)};
        },
        [this](const msg::FindRoots& find) { return msg::Roots{inventory().roots_of(find.vpa)}; },
        [this](msg::FindOrphans) { return msg::Orphans{inventory().orphaned_checkpoints()}; },
        [this](msg::AssumeRecommendation& assumed) {
          edit([&](auto& inventory) { inventory.assume(assumed.vpa, std::move(assumed.assumed)); });
        },
        [this](const msg::ServerRead& read) {
          edit([&](auto& inventory) { inventory.set_server(read.server); });
          if (std::exchange(awaits_server_, false)) sync_if_all_listed();
        },
        [this](msg::OwnerRead& read) {
          edit(
              [&](auto& inventory) { inventory.set_reading(read.owner, std::move(read.reading)); });
          return msg::StillNeeded{inventory().need_of(read.owner)};
        },
        on_wake([this] { publish(); }),
    };
  }

  void release() override {
    subscribers_.clear();
    awaiting_sync_.clear();
    awaiting_required_.clear();
    owners_ = nullptr;
    policy_subscriber_ = nullptr;
  }

  const sizing::Inventory& inventory() const { return inventory_->read(); }

  /// The wake-up queues behind the waiting messages, so a burst of changes is published once.
  template <class Edit>
  void edit(const Edit& change) {
    inventory_->write(change);
    if (inventory_->is_synced()) wake_at(next_publication_);
  }

  void apply(const msg::ObjectsChanged& message) {
    for (const auto& reported : message.changes) {
      const auto change = checks_.check(reported, inventory(), now());
      if (!subscribers_.empty()) {
        sizing::Inventory::Changed touched;
        edit([&](auto& inventory) {
          touched = inventory.apply_and_get_changed(*message.kind, change);
        });
        tracing::trace_change(instrumentation(), runtime().tracer, *message.kind, change, touched);
      } else {
        edit([&](auto& inventory) { inventory.apply(*message.kind, change); });
      }
    }
    report_faults();
  }

  void report_faults() {
    for (const auto& [fault, tally] : checks_.take_faults()) {
      metrics()(metric::rejected_inputs,
                {{"input", std::string{fault.input}}, {"reason", std::string{fault.reason}}})
          .Increment(static_cast<double>(tally.count));
      rejections_.warn(uptime(), "input_rejected",
                       {{"input", fault.input},
                        {"pod", tally.pod},
                        {"error", tally.detail},
                        {"count", tally.count}});
    }
  }

  void set_watch_state(const msg::WatchState& state) {
    const auto watch =
        std::ranges::find(watches_, state.kind, [](const Watch& one) { return one.source.kind; });
    if (watch->while_failing == WhileFailing::mark_incomplete)
      edit([&](auto& inventory) { inventory.set_complete(*state.kind, state.is_current); });
    if (watch->while_failing != WhileFailing::hold_updates) return;
    std::erase(failing_watches_, state.kind);
    if (!state.is_current) failing_watches_.push_back(state.kind);
    inventory_->set_failing_watch(failing_watches_.empty() ? nullptr : failing_watches_.front());
    publish_for_policies();
  }

  void finish_list(const msg::Listed& listed) {
    edit([&](auto& inventory) { inventory.set_complete(*listed.kind, !listed.is_unavailable); });
    apply({listed.kind, inventory().missing_from(*listed.kind, listed.keys)});
    const auto is_listed = [&](const Watch& watch) { return watch.source.kind == listed.kind; };
    if (std::erase_if(awaited_, is_listed) > 0) sync_if_all_listed();
  }

  void sync_if_all_listed() {
    if (awaited_.empty() && !awaits_server_) {
      inventory_->mark_synced();
      log::info("caches_synced");
      publish();
    }
    answer_if_synced();
    report_readiness();
  }

  void report_readiness() {
    Result<> readiness;
    if (awaits_server_) readiness = fail("waiting for the API server's version");
    // A forbidden optional watch waits for the required ones, so those are named first.
    const auto first = std::ranges::min_element(awaited_, {}, &Watch::is_optional);
    if (first != awaited_.end())
      readiness = fail("waiting for the list of {}", first->source.kind->qualified_plural());
    runtime().health.set_readiness("caches", readiness);
  }

  void answer_if_synced() {
    if (!std::ranges::all_of(awaited_, &Watch::is_optional)) return;
    for (auto& promise : std::exchange(awaiting_required_, {})) promise.deliver(msg::Done{});
    if (!inventory_->is_synced()) return;
    for (auto& promise : std::exchange(awaiting_sync_, {})) promise.deliver(msg::Done{});
  }

  void subscribe(msg::VpaSubscriber subscriber) {
    monitor(subscriber);
    send_everything(subscriber);
    subscribers_.push_back(std::move(subscriber));
  }

  void send_everything(const msg::VpaSubscriber& subscriber) {
    msg::VpasChanged all;
    const tracing::Trigger trigger{Name{"this replica became the leader"}, now(), uptime()};
    for (auto& key : inventory().vpa_keys()) {
      all.changes.push_back({key, inventory().view(key), {}, {.vpa = key, .trigger = trigger}});
    }
    send(subscriber, std::move(all));
  }

  void report_cluster_size() {
    for (const auto unit : all_units) {
      const Metrics::Labels labels{{"unit", fmt::format("{}s", noun_of(unit))}};
      if (const auto& count = published_size_[unit]) {
        metrics()(metric::cluster_size, labels).Set(static_cast<double>(*count));
      } else {
        metrics().remove(metric::cluster_size, labels);
      }
    }
  }

  /// A message has whole namespaces, so a burst of changes in a large one must not cause many.
  void publish_for_policies() {
    if (!inventory_->is_synced() || !is_due(next_policy_message_)) return;
    const auto changes =
        inventory_->write([](auto& inventory) { return inventory.take_policy_changes(); });
    if (!policy_subscriber_) return;
    if (auto message = policy_feed_.next(inventory(), changes, inventory_->failing_watch())) {
      send(policy_subscriber_, std::move(*message));
      next_policy_message_ = uptime() + 500ms;
    }
  }

  void publish() {
    if (!inventory_->is_synced()) return;
    publish_for_policies();
    for (const auto& owner :
         inventory_->write([](auto& inventory) { return inventory.take_new_custom_owners(); })) {
      if (const auto need = inventory().need_of(owner); need != sizing::OwnerNeed::nothing)
        send(owners_, msg::TrackOwner{owner, need, handle()});
    }
    auto changed = inventory_->write([](auto& inventory) { return inventory.take_changed(); });
    msg::VpasChanged message;
    std::size_t pods = 0;
    const auto size_before = std::exchange(published_size_, inventory().cluster_size());
    if (size_before != published_size_) report_cluster_size();
    for (auto& [key, ooms] : changed) {
      auto view = subscribers_.empty() ? nullptr : inventory().view(key);
      if (view && view->cluster_size) tracing::trace_counts(instrumentation(), *view, size_before);
      auto cause = instrumentation().unqueue(key);
      if (subscribers_.empty()) continue;
      pods += view ? view->pod_count() : 0;
      message.changes.push_back({key, std::move(view), std::move(ooms), std::move(cause)});
    }
    if (message.changes.empty()) return;
    for (const auto& subscriber : subscribers_) send(subscriber, message);
    // Reading a view takes time in proportion to its pods. The pause grows in the same way, so that
    // the rollout of a huge workload does not take quadratic time.
    next_publication_ = uptime() + std::min<Duration>(50us * pods, 250ms);
  }

  std::shared_ptr<SharedInventory> inventory_;
  std::vector<Watch> watches_;
  /// Those that have not finished their first list.
  std::vector<Watch> awaited_;
  bool awaits_server_ = true;
  std::vector<const kube::Kind*> failing_watches_;
  msg::CustomOwnerReader owners_;
  sizing::InputChecks checks_;
  log::ThrottledWarnings rejections_;
  std::vector<msg::VpaSubscriber> subscribers_;
  std::vector<caf::typed_response_promise<msg::Done>> awaiting_sync_;
  std::vector<caf::typed_response_promise<msg::Done>> awaiting_required_;
  Uptime next_publication_;
  msg::PolicySubscriber policy_subscriber_;
  PolicyFeed policy_feed_;
  Uptime next_policy_message_;
  ClusterSize published_size_;
};

}  // namespace

msg::ClusterIndex spawn_cluster_index(const Context& context,
                                      std::shared_ptr<SharedInventory> inventory,
                                      std::vector<Watch> watches, msg::CustomOwnerReader owners) {
  return context.system.spawn<ClusterIndexActor>(context, std::move(inventory), std::move(watches),
                                                 std::move(owners));
}

}  // namespace plumb::actors
