#include "cli/doctor/needs.hpp"

#include "kube/api/config_map.hpp"
#include "kube/api/keyring.hpp"

namespace plumb::cli::doctor {
namespace {

namespace kinds = kube::kinds;

constexpr kube::Kind any_kind{"*", "*", "*", "*"};

class NeedList {
 public:
  explicit NeedList(const Settings& settings)
      : settings_(settings), scope_{settings.scope.only_namespace} {}

  std::vector<Need> all() && {
    watch(kinds::vpa);
    for (const auto* kind : kinds::workloads) watch(*kind);
    if (settings_.recommender || settings_.updater) add_leading();
    if (settings_.updater || settings_.webhook) {
      watch(kinds::limit_range);
      watch(kinds::quota, "new sizes are not checked against ResourceQuotas");
    }
    if (settings_.recommender && settings_.updater)
      watch(kinds::disruption_budget, "resizes that restart a container go one at a time");
    if (settings_.recommender) add_recommending(*settings_.recommender);
    if (settings_.updater) add_updating(*settings_.updater);
    if (settings_.webhook) add_admitting(*settings_.webhook);
    if (settings_.is_dry_run) keep_only_reads();
    return std::move(needs_);
  }

 private:
  void add(Need need) { needs_.push_back(std::move(need)); }

  void watch(const kube::Kind& kind, std::string_view loss = {}) {
    add({{"list", "watch"}, &kind, scope_, {}, loss});
  }

  /// Watches span the cluster even for a list of namespaces. Nothing else has to.
  void add_where_it_works(Need need) {
    const auto& listed = settings_.scope.listed_namespaces;
    for (const auto& ns : listed.empty() ? std::vector{scope_.ns} : listed) {
      need.object.ns = ns;
      add(need);
    }
  }

  /// RBAC cannot narrow `create` to a name.
  void renew(const kube::ObjectKey& lease) {
    add({{"create"}, &kinds::lease, {lease.ns}});
    add({{"get", "update"}, &kinds::lease, lease});
  }

  /// Creating by a server-side apply names the object.
  void apply(const kube::Kind& kind, const kube::ObjectKey& key) {
    add({{"get", "create", "patch"}, &kind, key});
  }

  void keep(const kube::Kind& kind, const kube::ObjectKey& key) {
    apply(kind, key);
    add({{"watch"}, &kind, key, {}, "a change to it is mended later"});
  }

  void add_leading() {
    watch(kinds::pod);
    add({{"get"}, &kinds::vpa, scope_});
    add_where_it_works({{"get"}, &any_kind, {}, "scale", "custom kinds cannot be targets"});
    add_where_it_works({{"create", "patch"}, &kinds::event, {}, {}, "no events are recorded"});
    add_where_it_works({{"patch"},
                        &kinds::vpa,
                        {},
                        "status",
                        settings_.recommender ? "" : "holds are not shown in a VPA's status"});
    if (!settings_.election) return;
    const auto& lease = settings_.election->lease;
    renew(lease);
    add({{"watch"}, &kinds::lease, lease, {}, "a standby takes over later"});
  }

  void add_recommending(const RecommenderSettings& recommender) {
    if (recommender.external_metrics) {
      add_where_it_works({{"list"}, &kinds::external_metrics});
    } else {
      add({{"list"}, &kinds::pod_metrics, scope_});
    }
    if (std::holds_alternative<CheckpointSettings>(recommender.storage)) {
      watch(kinds::checkpoint);
      add_where_it_works({{"create", "patch", "delete"}, &kinds::checkpoint});
    }
    watch(kinds::hpa, "conflicts with HorizontalPodAutoscalers are not found");
    add({{"watch"}, &kinds::event, scope_, {}, "evictions for want of memory are not counted"});
    if (recommender.rules.caps_to_nodes)
      add({{"list", "watch"}, &kinds::node, {}, {}, "recommendations are not capped to the nodes"});
  }

  void add_updating(const UpdaterSettings& updater) {
    add({{"get"}, &kinds::pod, scope_});
    if (!settings_.recommender)
      add({{"list", "watch"}, &kinds::node, {}, {}, "cordons and taints are not noticed"});
    add_where_it_works({{"create"}, &kinds::pod, {}, "eviction"});
    add_where_it_works({{"patch"}, &kinds::pod, {}, "resize"});
    if (settings_.gates.cpu_startup_boost) {
      add_where_it_works({.verbs = {"patch"},
                          .kind = &kinds::pod,
                          .manifest = "deploy/rbac/optional/startup-boost.yaml"});
    }
    add({{"get"}, &kinds::pod_metrics, scope_, {}, "lower memory limits are not checked"});
    // Selected by its name, a namespace is still asked for across the cluster.
    add({{"list", "watch"},
         &kinds::name_space,
         {{}, scope_.ns},
         {},
         "a namespace cannot be paused"});
    if (settings_.looks_for_node_autoscaler()) {
      add({{"list", "watch"},
           &kinds::config_map,
           {Name{kube::autoscaler_status_namespace}, Name{kube::autoscaler_status_name}},
           {},
           "the cluster autoscaler is not noticed"});
    }
    if (updater.needs_webhook_lease && !settings_.webhook)
      add({{"get"}, &kinds::lease, settings_.webhook_lease});
    if (updater.checks_webhook) {
      add_where_it_works(
          {{"create"}, &kinds::vpa, {}, {}, "the webhook is not probed before an eviction"});
    }
  }

  void add_admitting(const WebhookSettings& webhook) {
    for (const auto* kind : kinds::workloads) {
      if (kind != &kinds::deployment && kind != &kinds::cron_job)
        add({{"get"}, kind, scope_, {}, "the first pods of a new owner may not be sized"});
    }
    renew(settings_.webhook_lease);
    if (!webhook.registration) return;
    const kube::ObjectKey registration{{}, webhook.registration->name};
    if (webhook.own_certificates) {
      keep(kinds::webhook_configuration, registration);
      keep(kinds::secret, webhook.own_certificates->secret);
    } else {
      apply(kinds::webhook_configuration, registration);
    }
  }

  void keep_only_reads() {
    for (auto& need : needs_) {
      std::erase_if(need.verbs, [](std::string_view verb) {
        return verb != "get" && verb != "list" && verb != "watch";
      });
    }
    std::erase_if(needs_, [](const Need& need) { return need.verbs.empty(); });
  }

  const Settings& settings_;
  kube::ObjectKey scope_;
  std::vector<Need> needs_;
};

}  // namespace

std::string Need::resource() const {
  return fmt::format("{}{}{}", kind->qualified_plural(), subresource.empty() ? "" : "/",
                     subresource);
}

std::vector<Need> needs_of(const Settings& settings) { return NeedList{settings}.all(); }

}  // namespace plumb::cli::doctor
