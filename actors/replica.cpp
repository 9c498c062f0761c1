#include "actors/replica.hpp"

#include "actors/admission/children.hpp"
#include "actors/cluster/cluster_index.hpp"
#include "actors/cluster/custom_owner_reader.hpp"
#include "actors/cluster/gateway.hpp"
#include "actors/cluster/server_reader.hpp"
#include "actors/cluster/watcher.hpp"
#include "actors/election/elector.hpp"
#include "actors/election/term.hpp"

namespace plumb::actors {
namespace {

class ActorReplica final : public Replica {
 public:
  ActorReplica(caf::actor_system& system, const Settings& settings,
               const Dependencies& dependencies, std::function<void()> on_failure)
      : settings_(settings),
        on_failure_(std::move(on_failure)),
        context_{system, dependencies.runtime, {}},
        inventory_(std::make_shared<SharedInventory>(
            sizing::Inventory{settings.scope, settings.vpa_flags()})) {
    context_.api.gateway = supervise(spawn_gateway(context_, dependencies.api, settings.api));
    auto watches = watches_for(settings);
    start_index(watches);
    if (settings.recommender || settings.updater) start_election(dependencies);
    for (auto& watch : watches) {
      const bool is_lease = watch.source.kind == &kube::kinds::lease;
      const auto cache = is_lease ? msg::Cache{elector_} : msg::Cache{index_};
      supervise(spawn_watcher(context_, std::move(watch), cache, index_));
    }
    if (settings.webhook) start_webhook(dependencies);
  }

  ActorReplica(const ActorReplica&) = delete;
  ActorReplica& operator=(const ActorReplica&) = delete;

  ~ActorReplica() override {
    for (const auto& actor : actors_) stop(actor);
  }

  void retire(std::function<void()> done) override {
    if (certificate_rotator_) caf::anon_send(certificate_rotator_, msg::StopMending{});
    if (elector_) {
      caf::anon_send(elector_, msg::Resign{std::move(done)});
    } else {
      done();
    }
  }

  Reviewer* reviewer() override { return reviewer_.get(); }

 private:
  template <class Handle>
  Handle supervise(Handle actor) {
    actors_.push_back(caf::actor_cast<caf::actor>(actor));
    actor->attach_functor([on_failure = on_failure_](const caf::error& reason) {
      if (reason != caf::exit_reason::user_shutdown) on_failure();
    });
    return actor;
  }

  void start_index(const std::vector<Watch>& watches) {
    Duration interval = 1min;
    if (settings_.recommender) interval = settings_.recommender->interval;
    if (settings_.updater) interval = settings_.updater->interval;
    index_ = supervise(spawn_cluster_index(
        context_, inventory_, watches, supervise(spawn_custom_owner_reader(context_, interval))));
    supervise(spawn_server_reader(context_, index_));
  }

  void start_election(const Dependencies& dependencies) {
    msg::Gateway prometheus;
    if (dependencies.prometheus) {
      prometheus =
          supervise(spawn_gateway(context_, *dependencies.prometheus, {.requests_per_second = 0}));
    }
    const LeaderContext unfenced{.base = context_,
                                 .settings = settings_,
                                 .index = index_,
                                 .prometheus = prometheus,
                                 .inventory = inventory_};
    auto start_term = [unfenced](kube::FencePtr fence, std::optional<Uptime> earlier_term_ended) {
      auto leader = unfenced;
      leader.base.api.fence = std::move(fence);
      leader.earlier_term_ended = earlier_term_ended;
      return spawn_term(std::move(leader));
    };
    elector_ = supervise(spawn_elector(context_, settings_.election, index_, dependencies.api,
                                       std::move(start_term), settings_.is_dry_run));
  }

  void start_webhook(const Dependencies& dependencies) {
    const auto& webhook = *settings_.webhook;
    if (elector_ && webhook.yields_to_other_installations())
      caf::anon_send(elector_, msg::StandAside{true});
    const WebhookPeers peers{index_, supervise(spawn_heartbeat(context_, settings_)),
                             supervise(spawn_webhook_config_guard(context_, settings_, elector_))};
    if (webhook.own_certificates) {
      certificate_rotator_ =
          supervise(spawn_certificate_rotator(context_, webhook, *dependencies.issuer, peers));
    } else {
      supervise(
          spawn_webhook_config_reconciler(context_, webhook, *dependencies.certificate, peers));
    }
    auto find_owner = [finder = supervise(spawn_owner_finder(context_))](
                          sizing::OwnerKey owner, Name uid, Reviewer::OnOwner then) {
      caf::anon_send(finder, msg::FindOwner{std::move(owner), std::move(uid), std::move(then)});
    };
    reviewer_ =
        std::make_shared<Reviewer>(context_.runtime, settings_, inventory_, std::move(find_owner));
  }

  const Settings& settings_;
  std::function<void()> on_failure_;
  Context context_;
  std::shared_ptr<SharedInventory> inventory_;
  std::vector<caf::actor> actors_;
  msg::ClusterIndex index_;
  msg::Elector elector_;
  msg::CertificateRotator certificate_rotator_;
  std::shared_ptr<Reviewer> reviewer_;
};

}  // namespace

std::unique_ptr<Replica> Replica::start(caf::actor_system& system, const Settings& settings,
                                        const Dependencies& dependencies,
                                        std::function<void()> on_failure) {
  return std::make_unique<ActorReplica>(system, settings, dependencies, std::move(on_failure));
}

}  // namespace plumb::actors
