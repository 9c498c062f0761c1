#include "cli/common/snapshot.hpp"

#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "config/kind_table.hpp"
#include "kube/base/json.hpp"
#include "kube/client/custom_owner_read.hpp"
#include "kube/client/failure.hpp"
#include "sizing/inventory/input_checks.hpp"

namespace plumb::cli {
namespace {

namespace kinds = kube::kinds;

/// A VPA's target, or the controller of a pod or a workload.
std::optional<kube::ObjectRef> owner_named_by(const kube::Object& object) {
  if (const auto* const vpa = std::get_if<kube::VpaPtr>(&object)) return (*vpa)->spec.target;
  if (const auto* const pod = std::get_if<kube::PodPtr>(&object)) return (*pod)->controller;
  const auto* const workload = std::get_if<kube::WorkloadPtr>(&object);
  return workload ? (*workload)->controller : std::nullopt;
}

class SnapshotTaker {
 public:
  SnapshotTaker(Api& api, Console& console, const SnapshotRequest& request)
      : api_(api), console_(console), request_(request), taken_{{request.scope, request.flags}} {}

  Result<Snapshot> run() && {
    for (const auto& [kind, loss, is_optional] : snapshot_kinds()) {
      if (std::ranges::count(request_.skipped, kind) > 0) continue;
      const bool is_own_namespace = kind == &kinds::name_space && !request_.ns.empty();
      const auto seen_before = seen_;
      const auto read = is_own_namespace ? read_own_namespace() : read_all(*kind);
      if (read) continue;
      // A partial list would be mistaken for a complete one.
      if (read.error().is_fatal() || seen_ > seen_before) return fail("{}", read.error().message);
      taken_.gaps.emplace_back(Gap::of(*kind, read.error(), loss)).is_dispensable = is_optional;
    }
    if (!request_.ns.empty() && request_.ns != kube::system_namespace) read_cluster_pause();
    read_custom_owners();
    taken_.inventory.refresh_views();
    taken_.inventory.take_changed();
    mark_dispensable_gaps();
    note_hidden_custom_pods();
    console_.end_progress();
    return std::move(taken_);
  }

 private:
  void keep(const kube::Kind& kind, const kube::Json& json) {
    ++seen_;
    const auto object = kube::decode_object(kind, json);
    if (const auto owner = owner_named_by(object)) {
      const auto* const builtin = kube::builtin_kind(*owner);
      kinds_in_use_.insert(builtin);
      if (!builtin && &kind == &kinds::vpa) custom_vpas_.push_back(kube::metadata_of(object).key);
    }
    if (request_.on_object) request_.on_object(kind, object, json);
    taken_.inventory.apply(kind, checks_.check({object}, taken_.inventory, began_));
  }

  void mark_dispensable_gaps() {
    for (auto& gap : taken_.gaps) {
      if (gap.is_in_workloads()) gap.is_dispensable = !kinds_in_use_.contains(gap.kind);
    }
  }

  /// The pods that a custom target owns directly are found without reading it.
  void note_hidden_custom_pods() {
    const auto has_no_pods = [this](const kube::ObjectKey& vpa) {
      const auto view = taken_.inventory.view(vpa);
      return view && view->groups.empty();
    };
    const auto vpa = std::ranges::find_if(custom_vpas_, [&](const kube::ObjectKey& key) {
      return custom_gaps_.contains(key.ns) && has_no_pods(key);
    });
    if (vpa == custom_vpas_.end()) return;
    auto& gap = taken_.gaps.emplace_back(custom_gaps_.at(vpa->ns));
    gap.loss = fmt::format("the pods of the VPA {} are not found", *vpa);
  }

  void note_unreadable(const Error& error) {
    taken_.gaps.push_back({.problem = error.message, .loss = "it is left out"});
  }

  ApiResult<> read_all(const kube::Kind& kind) {
    const auto doing = fmt::format("Reading {}", kind.plural);
    console_.progress(doing);
    std::size_t count = 0;
    const auto ns = kind.is_namespaced ? request_.ns : Name{};
    const auto unreadable = api_.list({&kind, ns}, [&](const kube::Json& item) {
      console_.progress(doing, ++count);
      keep(kind, item);
    });
    if (!unreadable) return tl::unexpected(unreadable.error());
    for (const auto& error : *unreadable) note_unreadable(error);
    taken_.inventory.set_complete(kind, ns.empty());
    return {};
  }

  /// A Role can allow `get` on its own namespace, but not `list`.
  ApiResult<> read_own_namespace() {
    const auto body = api_.get(kinds::name_space, {{}, request_.ns});
    if (!body) return tl::unexpected(body.error());
    const auto read =
        kube::read_json(*body, [this](const kube::Json& json) { keep(kinds::name_space, json); });
    if (!read) note_unreadable(read.error());
    return {};
  }

  /// Tenants may not read it. The VPA's status has a pause that holds a pod, so it is no gap.
  void read_cluster_pause() {
    const auto body = api_.get(kinds::name_space, {{}, Name{kube::system_namespace}});
    if (!body) return;
    if (auto object = kube::parse_object(kinds::name_space, *body))
      taken_.inventory.apply(kinds::name_space, {std::move(*object)});
  }

  /// Repeats, because a custom owner's controller may be another custom owner.
  void read_custom_owners() {
    std::size_t count = 0;
    auto& inventory = taken_.inventory;
    for (auto owners = inventory.take_new_custom_owners(); !owners.empty();
         owners = inventory.take_new_custom_owners()) {
      for (const auto& owner : owners) {
        console_.progress("Reading custom owners", ++count);
        const auto need = inventory.need_of(owner);
        if (need != sizing::OwnerNeed::nothing) inventory.set_reading(owner, read(owner, need));
      }
    }
  }

  kube::CustomOwner read(const sizing::OwnerKey& owner, sizing::OwnerNeed need) {
    kube::CustomOwnerRead read{
        owner.ns, owner.ref, need == sizing::OwnerNeed::scale_and_controller, {}, served_};
    while (const auto request = read.next_request()) read.finish(api_.send(*request));
    for (const auto& [resource, response] : read.failures()) {
      Gap gap{.problem = fmt::format("cannot get {}: {}", owner.ref, kube::describe(response))};
      if (kube::lacks_permission(response)) {
        const auto refusal = ApiError::forbidden({"get", resource, owner.ns}, response);
        gap = {.problem = refusal.message, .missing = refusal.missing};
      }
      if (gap.missing || response.is_transient()) custom_gaps_.try_emplace(owner.ns, gap);
      // Few users may read the custom object itself. That is reported only if it hides pods.
      if (!resource.ends_with("/scale") || !gap.missing) continue;
      if (std::ranges::count(taken_.gaps, gap.problem, &Gap::problem) > 0) continue;
      gap.loss = fmt::format("the replicas of each {} are unknown", owner.ref.kind);
      gap.is_dispensable = true;
      taken_.gaps.push_back(std::move(gap));
    }
    return read.owner();
  }

  Api& api_;
  Console& console_;
  const SnapshotRequest& request_;
  Snapshot taken_;
  std::size_t seen_ = 0;
  /// The kinds that some object names as its target or its controller.
  std::set<const kube::Kind*> kinds_in_use_;
  /// The VPAs whose target is not of a built-in kind.
  std::vector<kube::ObjectKey> custom_vpas_;
  /// The first custom owner in each namespace that could not be read.
  std::map<Name, Gap> custom_gaps_;
  sizing::InputChecks checks_;
  Time began_ = std::chrono::system_clock::now();
  kube::CustomOwnerRead::ServedKinds served_;
};

}  // namespace

Gap Gap::of(const kube::Kind& kind, const ApiError& error, std::string_view loss) {
  return {&kind, error.message, std::string{loss}, error.missing};
}

bool Gap::is_in_workloads() const { return std::ranges::count(kinds::workloads, kind) > 0; }

bool is_complete_despite(std::span<const Gap> gaps) {
  return std::ranges::all_of(gaps, &Gap::is_dispensable);
}

void print_incompleteness(Console& console) {
  console.line();
  console.line(
      {{"Incomplete", Style::bad}, ": not everything could be read, so the above may be wrong."});
}

std::vector<std::string> sentences_on(std::span<const Gap> gaps) {
  std::vector<std::string> sentences;
  std::optional<Permission> workloads;
  for (const auto& gap : gaps) {
    if (!gap.missing || !gap.is_in_workloads()) {
      sentences.push_back(gap.str());
    } else if (workloads) {
      workloads->resource += ", " + gap.missing->resource;
    } else {
      workloads = gap.missing;
    }
  }
  if (workloads) {
    sentences.push_back(
        fmt::format("you lack permission to {}, so their pods are not found", workloads->str()));
  }
  return sentences;
}

nlohmann::ordered_json json_of(std::span<const Gap> gaps) {
  auto all = nlohmann::ordered_json::array();
  for (const auto& gap : gaps) {
    nlohmann::ordered_json one{{"problem", gap.problem}, {"loss", gap.loss}};
    if (gap.missing) one["missingRight"] = json_of(*gap.missing);
    all.push_back(std::move(one));
  }
  return all;
}

const Gap* Snapshot::gap_in(const kube::Kind& kind) const {
  const auto found = std::ranges::find(gaps, &kind, &Gap::kind);
  return found == gaps.end() ? nullptr : &*found;
}

Result<Snapshot> take_snapshot(Api& api, Console& console, const SnapshotRequest& request) {
  return SnapshotTaker{api, console, request}.run();
}

}  // namespace plumb::cli
