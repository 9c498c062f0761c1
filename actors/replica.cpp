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

/// Each role watches only what it needs. What upstream's roles may not read, it can do without.
std::vector<Watch> watches_for(const Settings& settings) {
  namespace kinds = kube::kinds;
  const auto& ns = settings.scope.only_namespace;
  std::vector<Watch> watches;
  const auto watch = [&](const kube::Kind& kind, std::string_view loss_if_forbidden = {}) {
    watches.push_back({{&kind, ns}, loss_if_forbidden});
  };
  watch(kinds::vpa);
  for (const auto* kind : kinds::workloads) watch(*kind);
  if (settings.recommender || settings.updater) watch(kinds::pod);
  if (settings.updater || settings.webhook) {
    watch(kinds::limit_range);
    watch(kinds::quota, "new sizes are not checked against ResourceQuotas");
  }
  if (settings.updater) {
    watches.push_back({{&kinds::name_space, {}, ns.empty() ? "" : "metadata.name=" + ns.str()},
                       "an annotation on a namespace does not pause updates"});
  }
  if (!settings.recommender) {
    if (settings.updater) watches.push_back({{&kinds::node}, "cordons and taints are not noticed"});
    return watches;
  }
  if (settings.updater)
    watch(kinds::disruption_budget, "resizes that restart a container go one at a time");
  if (std::holds_alternative<CheckpointSettings>(settings.recommender->storage))
    watch(kinds::checkpoint);
  watch(kinds::hpa, "conflicts with HorizontalPodAutoscalers are not found");
  watches.push_back({{&kinds::event, ns, "reason=Evicted", true},
                     "pods evicted under memory pressure do not count as OOM kills"});
  watches.push_back({{&kinds::node},
                     settings.recommender->rules.caps_to_nodes
                         ? "recommendations are not capped to the nodes that there are, and no "
                           "rule can count them"
                         : "no rule can count the nodes"});
  if (settings.looks_for_node_autoscaler()) {
    watches.push_back({{&kinds::config_map, Name{kube::autoscaler_status_namespace},
                        fmt::format("metadata.name={}", kube::autoscaler_status_name)},
                       "the cluster autoscaler is not noticed, so set --nodes-on-demand"});
  }
  return watches;
}

class ActorReplica final : public Replica {
 public:
  ActorReplica(caf::actor_system& system, const Settings& settings,
               const Surroundings& surroundings, std::function<void()> on_failure)
      : settings_(settings),
        on_failure_(std::move(on_failure)),
        context_{system, surroundings.runtime, {}},
        inventory_(std::make_shared<SharedInventory>(
            sizing::Inventory{settings.scope, settings.vpa_flags()})) {
    context_.api.gateway = keep(spawn_gateway(context_, surroundings.api, settings.api));
    start_caches();
    if (settings.recommender || settings.updater) start_election(surroundings);
    if (settings.webhook) start_webhook(surroundings);
  }

  ActorReplica(const ActorReplica&) = delete;
  ActorReplica& operator=(const ActorReplica&) = delete;

  ~ActorReplica() override {
    for (const auto& actor : actors_) stop(actor);
  }

  void retire(std::function<void()> done) override {
    if (keeper_) caf::anon_send(keeper_, msg::StopMending{});
    if (elector_) {
      caf::anon_send(elector_, msg::Resign{std::move(done)});
    } else {
      done();
    }
  }

  Reviewer* reviewer() override { return reviewer_.get(); }

 private:
  template <class Handle>
  Handle keep(Handle actor) {
    actors_.push_back(caf::actor_cast<caf::actor>(actor));
    actor->attach_functor([on_failure = on_failure_](const caf::error& reason) {
      if (reason != caf::exit_reason::user_shutdown) on_failure();
    });
    return actor;
  }

  void start_caches() {
    const auto watches = watches_for(settings_);
    Duration interval = 1min;
    if (settings_.recommender) interval = settings_.recommender->interval;
    if (settings_.updater) interval = settings_.updater->interval;
    index_ = keep(spawn_cluster_index(context_, inventory_, watches,
                                      keep(spawn_custom_owner_reader(context_, interval))));
    keep(spawn_server_reader(context_, index_));
    for (const auto& watch : watches) keep(spawn_watcher(context_, watch, index_, index_));
  }

  void start_election(const Surroundings& surroundings) {
    msg::Gateway prometheus;
    if (surroundings.prometheus) {
      prometheus =
          keep(spawn_gateway(context_, *surroundings.prometheus, {.requests_per_second = 0}));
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
    elector_ = keep(spawn_elector(context_, settings_.election, index_, surroundings.api,
                                  std::move(start_term), settings_.is_dry_run));
    if (!settings_.election) return;
    // Upstream's roles may watch their own Lease by name, but not list it.
    const auto& lease = settings_.election->lease;
    keep(spawn_watcher(context_,
                       {{&kube::kinds::lease, lease.ns, "metadata.name=" + lease.name.str(), true},
                        "a standby learns of a released Lease only at its next poll"},
                       elector_, index_));
  }

  void start_webhook(const Surroundings& surroundings) {
    const auto& webhook = *settings_.webhook;
    if (elector_ && webhook.yields_to_other_installations())
      caf::anon_send(elector_, msg::StandAside{true});
    const RegistrarPeers peers{index_, keep(spawn_heartbeat(context_, settings_)),
                               keep(spawn_registration_guard(context_, settings_, elector_))};
    if (webhook.own_certificates) {
      keeper_ = keep(spawn_certificate_keeper(context_, webhook, *surroundings.mint, peers));
    } else {
      keep(spawn_registrar(context_, webhook, *surroundings.certificate, peers));
    }
    auto find_owner = [finder = keep(spawn_owner_finder(context_))](
                          sizing::OwnerKey owner, Name uid, Reviewer::OnOwner then) {
      caf::anon_send(finder, msg::FindOwner{std::move(owner), std::move(uid), std::move(then)});
    };
    reviewer_ = std::make_shared<Reviewer>(context_.runtime, settings_.webhook->rules, inventory_,
                                           std::move(find_owner),
                                           settings_.recommender || settings_.updater);
  }

  const Settings& settings_;
  std::function<void()> on_failure_;
  Context context_;
  std::shared_ptr<SharedInventory> inventory_;
  std::vector<caf::actor> actors_;
  msg::ClusterIndex index_;
  msg::Elector elector_;
  msg::CertificateKeeper keeper_;
  std::shared_ptr<Reviewer> reviewer_;
};

}  // namespace

std::unique_ptr<Replica> Replica::start(caf::actor_system& system, const Settings& settings,
                                        const Surroundings& surroundings,
                                        std::function<void()> on_failure) {
  return std::make_unique<ActorReplica>(system, settings, surroundings, std::move(on_failure));
}

}  // namespace plumb::actors
