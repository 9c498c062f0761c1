#include "cli/common/fleet.hpp"

#include "cli/common/component.hpp"
#include "cli/common/controller_flags.hpp"
#include "kube/base/json.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

namespace kinds = kube::kinds;

/// Stands in for the pods of a CronJob between its runs. It counts as finished.
kube::PodPtr pod_from_template(const kube::Workload& cron_job, const kube::Json& object) {
  auto pod = kube::decode_pod(object["spec"]["jobTemplate"]["spec"]["template"]);
  pod.meta = {.key = {cron_job.meta.key.ns, Name{fmt::format("{}", cron_job.ref())}}};
  pod.controller = cron_job.ref();
  pod.phase = kube::PodPhase::succeeded;
  for (auto& container : pod.containers.edit()) {
    auto& [requests, limits] = container.spec;
    for (const auto resource : all_resources) {
      if (!requests[resource]) requests[resource] = limits[resource];
    }
  }
  return std::make_shared<const kube::Pod>(std::move(pod));
}

/// The name cannot be that of a real VPA.
kube::VpaPtr made_up_vpa(const sizing::OwnerKey& key, const kube::Workload* workload) {
  kube::Vpa vpa{.meta = {.key = {key.ns, Name{fmt::format("{}/{}", key.ref.group, key.ref)}}},
                .spec = {.target = key.ref, .stated_mode = kube::UpdateMode::initial}};
  if (workload) vpa.annotations = workload->annotations;
  return std::make_shared<const kube::Vpa>(std::move(vpa));
}

class FleetReader {
 public:
  FleetReader(Cluster& cluster, const FleetRequest& request)
      : cluster_(cluster), request_(request) {}

  Result<Fleet> read(Console& console) {
    SnapshotRequest wanted{.ns = cluster_.ns,
                           .flags = settings_for({})->vpa_flags(),
                           .skipped = {&kinds::quota},
                           .on_object = std::bind_front(&FleetReader::note, this)};
    // The room on nodes depends on the pods of every namespace.
    if (!cluster_.ns.empty()) wanted.skipped.push_back(&kinds::node);
    // RBAC refuses a list of an unknown kind too, so only discovery can tell.
    if (cluster_.api.send({.path = "/apis/" + kinds::vpa.api_version()}).is_not_found())
      wanted.skipped.insert(wanted.skipped.end(), {&kinds::vpa, &kinds::checkpoint});
    auto snapshot = take_snapshot(cluster_.api, console, wanted);
    if (!snapshot) return fail(snapshot.error());
    if (auto judged = judge_gaps(*snapshot); !judged) return fail(judged.error());

    Fleet fleet{std::move(*snapshot)};
    auto& inventory = fleet.snapshot.inventory;
    for (const auto& pod : template_pods_) inventory.apply(kinds::pod, {pod});
    const auto usual = settings_for(usual_flags());
    for (const auto& key : inventory.vpa_keys()) {
      const auto view = inventory.view(key);
      const auto& status = view->vpa->status;
      add(fleet, *view, status.conditions.empty() ? usual : settings_for(sizing::flags_in(status)));
    }
    for (const auto& ns : inventory.namespace_names()) {
      for (const auto& ref : inventory.workloads_without_vpa(ns))
        add_without_vpa(fleet, {ns, ref}, usual);
    }
    for (auto& one : bare_pods_) {
      one.group = group_of({one.ns, one.workload});
      fleet.uncovered.push_back(std::move(one));
    }
    if (sizing::has_reported(nodes_.allocatable) && !fleet.snapshot.gap_in(kinds::pod))
      fleet.nodes = nodes_;
    return fleet;
  }

 private:
  void note(const kube::Kind& kind, const kube::Object& object, const kube::Json& json) {
    if (request_.on_object) request_.on_object(kind, object, json);
    if (const auto* const pod = std::get_if<kube::PodPtr>(&object)) {
      note_pod(**pod);
    } else if (const auto* const node = std::get_if<kube::NodePtr>(&object)) {
      add_to(nodes_.allocatable, (*node)->allocatable);
    } else if (const auto* const ns = std::get_if<kube::NamespacePtr>(&object)) {
      namespaces_[(*ns)->meta.key.name] = *ns;
    } else if (const auto* const vpa = std::get_if<kube::VpaPtr>(&object)) {
      if (!(*vpa)->status.conditions.empty()) ++flags_in_use_[sizing::flags_in((*vpa)->status)];
    } else if (const auto* const workload = std::get_if<kube::WorkloadPtr>(&object)) {
      note_workload(*workload, kind, json);
    }
  }

  static void add_to(PerResource<Amount>& sum, const PerResource<Amount>& more) {
    for (const auto resource : all_resources)
      sum[resource].value += std::min(more[resource], sizing::largest_machine[resource]).value;
  }

  void note_pod(const kube::Pod& pod) {
    if (pod.has_finished()) return;
    if (!pod.node.empty()) add_to(nodes_.requested, sizing::requests_of(pod));
    if (pod.controller && pod.controller->kind != "Node") return;
    bare_pods_.push_back({pod.meta.key.ns,
                          {{}, Name{"Pod"}, pod.meta.key.name},
                          1,
                          pod.controller ? "A static pod" : "The pod has no controller"});
  }

  void note_workload(const kube::WorkloadPtr& workload, const kube::Kind& kind,
                     const kube::Json& json) {
    if (workload->has_builtin_controller()) return;
    workloads_[{workload->meta.key.ns, workload->ref()}] = workload;
    if (&kind == &kinds::cron_job) template_pods_.push_back(pod_from_template(*workload, json));
    if (&kind != &kinds::deployment) return;
    for (const auto& component : components_in(json)) {
      const auto& recommender = component.settings().recommender;
      if (component.is_plumb && recommender)
        installed_flags_ = sizing::decode_stated_flags(recommender->rules.stated_flags);
    }
  }

  /// For a workload on which no recommender has stated its flags.
  sizing::StatedFlags usual_flags() const {
    if (flags_in_use_.empty()) return installed_flags_;
    return std::ranges::max_element(flags_in_use_, {}, [](auto& one) { return one.second; })->first;
  }

  std::shared_ptr<const Settings> settings_for(const sizing::StatedFlags& stated) {
    auto& settings = settings_[stated];
    if (!settings) {
      auto made = request_.settings_for(stated);
      // The report computes a recommendation only from Prometheus.
      made.recommender->rules.saves_history = false;
      settings = std::make_shared<const Settings>(std::move(made));
    }
    return settings;
  }

  Result<> judge_gaps(Snapshot& snapshot) const {
    const auto* const of_vpas = snapshot.gap_in(kinds::vpa);
    if (of_vpas && !request_.has_prometheus) return fail("{}", of_vpas->problem);
    if (request_.group_label.empty())
      std::erase_if(snapshot.gaps, [](const Gap& gap) { return gap.kind == &kinds::name_space; });
    for (auto& gap : snapshot.gaps) {
      if (gap.kind == &kinds::name_space) gap.loss = "the labels of namespaces are left out";
      const bool is_of_plumb = gap.kind == &kinds::vpa || gap.kind == &kinds::checkpoint;
      gap.is_dispensable |= gap.kind == &kinds::limit_range;
      if (is_of_plumb && request_.has_prometheus) {
        gap.is_dispensable = true;
        gap.loss = gap.kind == &kinds::vpa ? "the settings of any VPAs are left out"
                                           : "all usage comes from Prometheus";
      }
      // Without a VPA, no condition says what an HPA means for the size.
      if (gap.kind == &kinds::hpa && request_.has_prometheus) gap.is_dispensable = false;
    }
    return {};
  }

  const kube::Workload* find_workload(const sizing::OwnerKey& key) const {
    const auto found = workloads_.find(key);
    return found == workloads_.end() ? nullptr : found->second.get();
  }

  const kube::Namespace* find_namespace(const Name& name) const {
    const auto found = namespaces_.find(name);
    return found == namespaces_.end() ? nullptr : found->second.get();
  }

  std::string group_of(const sizing::OwnerKey& key) const {
    if (request_.group_label.empty()) return key.ns.str();
    const auto* const workload = find_workload(key);
    const auto* const ns = find_namespace(key.ns);
    for (const auto* labels :
         {workload ? &workload->labels : nullptr, ns ? &ns->labels : nullptr}) {
      const auto value = labels ? labels->find(request_.group_label).value_or("") : "";
      if (!value.empty()) return std::string{value};
    }
    return std::string{no_group};
  }

  Subject& add(Fleet& fleet, sizing::VpaView view, std::shared_ptr<const Settings> settings) const {
    view.keeps_sizes = true;
    auto group = group_of({view.key().ns, view.vpa->spec.target.value_or(kube::ObjectRef{})});
    return fleet.subjects.emplace_back(
        Subject{.view = with_flags(std::move(view), settings->vpa_flags()),
                .settings = std::move(settings),
                .group = std::move(group)});
  }

  void add_without_vpa(Fleet& fleet, const sizing::OwnerKey& key,
                       const std::shared_ptr<const Settings>& settings) const {
    const auto* const workload = find_workload(key);
    const auto* const ns = find_namespace(key.ns);
    const auto vpa = made_up_vpa(key, workload);
    fleet.snapshot.inventory.apply(kinds::vpa, {vpa});
    const auto view = fleet.snapshot.inventory.view(vpa->meta.key);
    const auto pods = live_pods_of(*view);
    std::string_view reason;
    if (kube::builtin_kind(key.ref) == &kinds::job) {
      if (pods == 0) return;
      reason = "A Job runs only once";
    } else if ((workload && workload->opts_out) || (ns && ns->opts_out)) {
      reason = "Opted out with plumb.vpa/policy: none";
    } else if (!request_.has_prometheus) {
      reason = "No VPA";
    } else {
      add(fleet, *view, settings).has_vpa = false;
      return;
    }
    fleet.uncovered.push_back({key.ns, key.ref, pods, reason, group_of(key)});
  }

  Cluster& cluster_;
  const FleetRequest& request_;
  /// Those without a built-in controller.
  std::map<sizing::OwnerKey, kube::WorkloadPtr> workloads_;
  std::map<Name, kube::NamespacePtr> namespaces_;
  std::vector<kube::PodPtr> template_pods_;
  std::vector<Uncovered> bare_pods_;
  NodeFill nodes_;
  /// With the number of VPAs that state them.
  std::map<sizing::StatedFlags, std::size_t> flags_in_use_;
  /// From Plumb's Deployment.
  sizing::StatedFlags installed_flags_;
  std::map<sizing::StatedFlags, std::shared_ptr<const Settings>> settings_;
};

}  // namespace

double NodeFill::share(Resource resource) const {
  return static_cast<double>(requested[resource].value) /
         static_cast<double>(allocatable[resource].value);
}

Result<Fleet> read_fleet(Cluster& cluster, Console& console, const FleetRequest& request) {
  return FleetReader{cluster, request}.read(console);
}

}  // namespace plumb::cli
