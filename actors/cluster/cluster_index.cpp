#include "actors/cluster/cluster_index.hpp"

#include "actors/tracing/changes.hpp"

namespace plumb::actors {
namespace {

class ClusterIndexActor final : public Actor<msg::ClusterIndex> {
 public:
  ClusterIndexActor(caf::actor_config& config, const Context& context,
                    std::shared_ptr<SharedInventory> inventory,
                    std::vector<const kube::Kind*> awaited, msg::ScaleReader scales)
      : Actor(config, "cluster_index", context),
        inventory_(std::move(inventory)),
        awaited_(std::move(awaited)),
        scales_(std::move(scales)) {}

 private:
  Behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) {
      std::erase_if(subscribers_, [&](const auto& one) { return one.address() == down.source; });
    });
    report_readiness();
    return {
        [this](const msg::ObjectsChanged& news) { apply(news); },
        [this](const msg::Listed& listed) { finish_list(listed); },
        [this](msg::Subscribe& subscription) { subscribe(std::move(subscription.subscriber)); },
        [this](msg::AwaitSync) {
          auto promise = make_response_promise<msg::Done>();
          awaiting_sync_.push_back(promise);
          answer_if_synced();
          return promise;
        },
        [this](const msg::Attribute& read) {
          inventory_->write([](auto& inventory) { inventory.refresh_node_rooms(); });
          publish();
          return msg::Attributed{inventory().attribute(read.usage, read.with_unclaimed)};
        },
        [this](const msg::FindRoots& find) { return msg::Roots{inventory().roots_of(find.vpa)}; },
        [this](msg::FindOrphans) { return msg::Orphans{inventory().orphaned_checkpoints()}; },
        [this](msg::AssumeRecommendation& assumed) {
          edit([&](auto& inventory) {
            inventory.assume(assumed.vpa, std::move(assumed.recommendation));
          });
        },
        [this](const msg::ServerRead& read) {
          edit([&](auto& inventory) { inventory.set_server(read.server); });
          if (std::exchange(awaits_server_, false)) sync_if_whole();
        },
        [this](msg::ScaleRead& read) {
          edit([&](auto& inventory) {
            inventory.set_reading(read.target, std::move(read.reading));
          });
          return msg::StillTargeted{inventory().is_targeted(read.target)};
        },
        on_wake([this] { publish(); }),
    };
  }

  void release() override {
    subscribers_.clear();
    awaiting_sync_.clear();
    scales_ = nullptr;
  }

  const sizing::Inventory& inventory() const { return inventory_->read(); }

  /// The alarm queues behind the mail that is waiting, which is what merges a burst of changes.
  template <class Edit>
  void edit(const Edit& change) {
    inventory_->write(change);
    if (inventory_->is_synced()) wake_at(next_publication_);
  }

  void apply(const msg::ObjectsChanged& news) {
    for (const auto& change : news.changes) {
      if (probe().is_on() && inventory_->is_synced()) {
        sizing::Inventory::Changed touched;
        edit([&](auto& inventory) { touched = inventory.apply_and_tell(*news.kind, change); });
        tracing::trace_change(probe(), runtime().tracer, *news.kind, change, touched);
      } else {
        edit([&](auto& inventory) { inventory.apply(*news.kind, change); });
      }
    }
  }

  void finish_list(const msg::Listed& listed) {
    edit([&](auto& inventory) { inventory.set_complete(*listed.kind, !listed.is_forbidden); });
    apply({listed.kind, inventory().missing_from(*listed.kind, listed.keys)});
    if (std::erase(awaited_, listed.kind) > 0) sync_if_whole();
  }

  void sync_if_whole() {
    if (awaited_.empty() && !awaits_server_) {
      inventory_->mark_synced();
      log::info("caches_synced");
      publish();
      answer_if_synced();
    }
    report_readiness();
  }

  void report_readiness() {
    Result<> readiness;
    if (awaits_server_) readiness = fail("waiting for the API server's version");
    if (!awaited_.empty())
      readiness = fail("waiting for the list of {}", awaited_.front()->qualified_plural());
    runtime().health.set_readiness("caches", readiness);
  }

  void answer_if_synced() {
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
    for (auto& key : inventory().vpa_keys()) all.changes.push_back({key, inventory().view(key)});
    send(subscriber, std::move(all));
  }

  void publish() {
    if (!inventory_->is_synced()) return;
    auto changed = inventory_->write([](auto& inventory) { return inventory.take_changed(); });
    msg::VpasChanged news;
    std::size_t pods = 0;
    for (auto& [key, ooms] : changed) {
      if (const auto target = scales_ ? inventory().custom_target_of(key) : std::nullopt) {
        send(scales_, msg::TrackScale{*target, handle()});
      }
      auto cause = probe().unqueue(key);
      if (subscribers_.empty()) continue;
      const auto& change = news.changes.emplace_back(
          msg::VpaChange{key, inventory().view(key), std::move(ooms), std::move(cause)});
      pods += change.view ? change.view->pod_count() : 0;
    }
    if (news.changes.empty()) return;
    for (const auto& subscriber : subscribers_) send(subscriber, news);
    // A view costs its readers time in proportion to its pods. Pausing in proportion too keeps
    // the rollout of a huge workload from costing the square.
    next_publication_ = uptime() + std::min<Duration>(50us * pods, 250ms);
  }

  std::shared_ptr<SharedInventory> inventory_;
  std::vector<const kube::Kind*> awaited_;
  bool awaits_server_ = true;
  msg::ScaleReader scales_;
  std::vector<msg::VpaSubscriber> subscribers_;
  std::vector<caf::typed_response_promise<msg::Done>> awaiting_sync_;
  Uptime next_publication_;
};

}  // namespace

msg::ClusterIndex spawn_cluster_index(const Context& context,
                                      std::shared_ptr<SharedInventory> inventory,
                                      std::vector<const kube::Kind*> awaited,
                                      msg::ScaleReader scales) {
  return context.system.spawn<ClusterIndexActor>(context, std::move(inventory), std::move(awaited),
                                                 std::move(scales));
}

}  // namespace plumb::actors
