#include "tests/actors/model/disruption_referee.hpp"

namespace plumb::model {
namespace {

/// How long an unready pod waits, and how long a release counts as under way after a step.
constexpr Duration patience = 10min;
/// The times in objects are cut to this.
constexpr Duration time_resolution = 1s;

bool is_deleting(const Stored& pod) {
  return pod.document["metadata"].contains("deletionTimestamp");
}

bool says_ready(const Stored& pod) {
  static const Document::json_pointer first_condition{"/status/conditions/0/status"};
  return pod.document.value(first_condition, "") == "True" && !is_deleting(pod);
}

/// Nobody can tell a probe that fails this soon after a kill from one that fails because of it.
bool is_down_after_kill(const Pod& pod) {
  return !pod.is_ready && pod.killed && pod.trouble_began <= *pod.killed + 1min + time_resolution;
}

/// A resize that restarts nothing uses the tolerance too, unless the pod is an OOM victim or is not
/// available yet.
bool may_grow_at_once(const Pod& pod, const Call& call) {
  return pod.available_from() > call.outlook.clock ||
         (pod.killed && call.outlook.clock - *pod.killed < 30min);
}

/// The later of true time and the sender's, which is all that the sender has to go by.
Time latest_time(const Call& call, Time now) { return std::max(now, call.outlook.clock); }

}  // namespace

void DisruptionReferee::witness(const Revision& revision) {
  const auto& object = *revision.after;
  const auto workload = workload_of(object);
  if (workload.empty()) return;
  auto& history = histories_[workload];
  const auto& plural = object.address.plural;
  const auto generation = [](const Stored& one) { return one.document["metadata"]["generation"]; };
  // A budget's status says nothing that its spec and the pods do not.
  if (plural == kube::kinds::disruption_budget.plural && revision.before &&
      generation(*revision.before) == generation(object)) {
    return;
  }
  history.changed[plural] = object.version;
  if (plural != kube::kinds::pod.plural) return;
  const bool was_ready = revision.before && says_ready(*revision.before);
  const bool is_ready = !revision.is_deletion && says_ready(object);
  if (!revision.before || was_ready != is_ready)
    pods_changed_[object.address.name] = object.version;
  if (revision.is_deletion) pods_changed_.erase(object.address.name);
  // No cache lags for so long, and long runs must not grow.
  std::erase_if(history.losses,
                [this](const Loss& loss) { return time_.now() - loss.at > patience; });
  // The pod that went has recovered, or somebody else has taken over and deleted one.
  const bool is_being_deleted =
      revision.before && is_deleting(object) && !is_deleting(*revision.before);
  if ((is_ready && !was_ready) || is_being_deleted) history.starved_pod_went.reset();
  // The end of a container that a resize restarts is Plumb's doing.
  const bool is_restart =
      was_ready && !revision.is_deletion &&
      revision.before->document["status"]["containerStatuses"][0]["resources"] !=
          object.document["status"]["containerStatuses"][0]["resources"];
  if (was_ready && !is_ready && !is_restart)
    history.losses.push_back({object.version, time_.now()});
}

std::vector<std::string> DisruptionReferee::judge(const Call& call, const Pod& victim,
                                                  bool is_rolled_back) {
  const bool is_eviction = call.subresource == "eviction";
  const bool stops_it = is_eviction || victim.workload->restarts_on_resize;
  // The sender may have taken it for a pod that is down.
  const bool is_known = !missed(call, victim);
  const bool is_down =
      is_down_after_kill(victim) || victim.is_unschedulable || (is_rolled_back && !victim.is_ready);
  // A proportional rule raises all pods at once.
  const bool may_be_at_once = is_rolled_back || (victim.workload->is_add_on && !stops_it);
  std::vector<Fault> faults{may_be_at_once ? "" : judge_rate(call)};
  if (is_known && victim.is_ready && (stops_it || !is_rolled_back))
    faults.push_back(judge_tolerance(call, victim, stops_it));
  if (is_known && stops_it && victim.serves()) faults.push_back(judge_budget(call, victim));
  if (is_known && stops_it && !victim.is_ready && !is_down)
    faults.push_back(judge_unready(call, victim));
  if (is_eviction) {
    faults.push_back(judge_order(call, victim));
    faults.push_back(judge_revision(call, victim));
    if (is_known && !is_down) faults.push_back(judge_release(call, victim));
    if (is_known && !victim.is_unschedulable) faults.push_back(judge_node(call, victim));
  }
  std::erase(faults, "");
  for (auto& fault : faults)
    fault = fmt::format("{} was {} {}", victim.name, is_eviction ? "evicted" : "resized", fault);
  return faults;
}

auto DisruptionReferee::judge_tolerance(const Call& call, const Pod& victim, bool stops_it)
    -> Fault {
  const auto& workload = *victim.workload;
  if (victim.is_resizing || (!stops_it && may_grow_at_once(victim, call))) return {};
  // The size of a DaemonSet follows its nodes, and its status follows that a moment later.
  auto& changed = histories_[workload.name].changed;
  const bool may_be_unreported = changed["nodes"] > changed["daemonsets"];
  if (workload.kind == &kube::kinds::daemon_set &&
      (may_be_unreported || missed_owners(call, workload) ||
       missed(call, workload, kube::kinds::node))) {
    return {};
  }
  // A proportional rule raises all pods at once.
  if (workload.is_add_on && !stops_it) return {};
  const auto now = latest_time(call, time_.now());
  const auto left = std::ranges::count_if(workloads_.kubelets().of(workload), [&](const Pod* pod) {
    return pod != &victim && pod->is_available() && (!stops_it || pod->available_from() <= now);
  });
  const int size = workloads_.owner_of(workload).size();
  const int tolerated = std::max(1, static_cast<int>(size * settings_.updater->rules.tolerance));
  if (left + missed_losses(call, workload) >= size - tolerated) return {};
  return fmt::format("beyond the tolerance: {} of {} pods are available", left, size);
}

// The API server judges an eviction by a status that lags.
auto DisruptionReferee::judge_budget(const Call& call, const Pod& victim) -> Fault {
  const auto& workload = *victim.workload;
  const auto& kind = kube::kinds::disruption_budget;
  // A sender that has never listed the budgets can only ask the API server, which is up to date.
  const bool is_out_of_date = call.outlook.version_of(kind) > 0 && missed(call, workload, kind);
  if (!workload.min_available || is_out_of_date) return {};
  const auto left = std::ranges::count_if(workloads_.kubelets().of(workload), &Pod::serves) - 1;
  if (left + missed_losses(call, workload, time_.now() - controllers_take) >=
      *workload.min_available) {
    return {};
  }
  return fmt::format("against its PodDisruptionBudget: {} pods serve, and it demands {}", left,
                     *workload.min_available);
}

auto DisruptionReferee::judge_unready(const Call& call, const Pod& victim) -> Fault {
  const auto now = latest_time(call, time_.now()) + time_resolution;
  if (now - victim.trouble_began < patience) {
    return fmt::format("when it had been unready for only {:.0f}s",
                       to_seconds(time_.now() - victim.trouble_began));
  }
  const auto last = std::exchange(histories_[victim.workload->name].starved_pod_went, time_.now());
  return last && now - *last < patience ? "together with another unready pod" : "";
}

auto DisruptionReferee::judge_order(const Call& call, const Pod& victim) -> Fault {
  const auto& workload = *victim.workload;
  if (!workload.is_ordered || missed(call, workload, kube::kinds::pod)) return {};
  // Two evictions that leave together may arrive in either order, which only delays the later pod.
  const auto ready_before =
      std::ranges::count_if(workloads_.kubelets().of(workload), [&](const Pod* pod) {
        return pod->replica < victim.replica && pod->is_ready &&
               (!pod->is_deleting || pod->deleted >= call.outlook.sent);
      });
  return ready_before == victim.replica ? "" : "though an earlier member is not Ready";
}

auto DisruptionReferee::judge_revision(const Call& call, const Pod& victim) -> Fault {
  const auto next = workloads_.owner_of(*victim.workload).template_for(victim);
  if (next == victim.made_from || missed_owners(call, *victim.workload)) return {};
  return fmt::format("at revision {}, to come back as {}", victim.made_from.number, next.number);
}

auto DisruptionReferee::judge_release(const Call& call, const Pod& victim) -> Fault {
  const auto& workload = *victim.workload;
  if (missed_owners(call, workload)) return {};
  const auto latest = workloads_.owner_of(workload).rolling_out();
  const auto since = latest_time(call, time_.now()) + time_resolution - patience;
  bool has_older = false;
  bool has_progressed = false;
  for (const auto* pod : workloads_.kubelets().of(workload)) {
    if (pod->is_deleting || missed(call, *pod)) continue;
    has_older |= pod->made_from != latest;
    has_progressed |= pod->made_from == latest &&
                      (pod->created > since || (pod->is_ready && pod->available_from() > since));
  }
  return has_older && has_progressed ? "during a release" : "";
}

auto DisruptionReferee::judge_node(const Call& call, const Pod& victim) -> Fault {
  const bool is_taken = workloads_.nodes().find_for(*victim.workload, victim.replica).has_value();
  return is_taken || missed(call, *victim.workload, kube::kinds::node) ? ""
                                                                       : "though no node takes it";
}

auto DisruptionReferee::judge_rate(const Call& call) -> Fault {
  const auto& limit = *settings_.updater;
  if (limit.actions_per_second <= 0 || call.outlook.was_kept_waiting) return {};
  // The scenarios that give resizes a rate of their own measure it themselves.
  if (limit.scales_resizes_with_nodes && call.subresource == "resize") return {};
  // Clocks run up to 1% fast, and a request may leave a while after it has got its permit.
  constexpr double fastest_clock = 1.01;
  constexpr double late_permits = 1;
  auto& sent = sent_[call.subresource];
  double count = 0;
  for (auto at = std::make_reverse_iterator(std::next(sent.insert(call.outlook.sent)));
       at != sent.rend(); ++at) {
    const auto seconds = to_seconds(call.outlook.sent - *at);
    const auto allowed = static_cast<double>(limit.burst) + late_permits +
                         limit.actions_per_second * seconds * fastest_clock;
    if (++count > allowed)
      return fmt::format("beyond the rate limit: {} in {:.1f}s", count, seconds);
  }
  return {};
}

bool DisruptionReferee::missed(const Call& call, const Workload& workload, const kube::Kind& kind) {
  const auto& changed = histories_[workload.name].changed;
  const auto found = changed.find(kind.plural);
  return found != changed.end() && found->second > call.outlook.version_of(kind);
}

bool DisruptionReferee::missed_owners(const Call& call, const Workload& workload) {
  return missed(call, workload, *workload.kind) || missed(call, workload, kube::kinds::replica_set);
}

bool DisruptionReferee::missed(const Call& call, const Pod& pod) {
  return pods_changed_[pod.name] > call.outlook.version_of(kube::kinds::pod) ||
         pod.readiness_changed > call.outlook.queued_since;
}

int DisruptionReferee::missed_losses(const Call& call, const Workload& workload, Time also_since) {
  return static_cast<int>(
      std::ranges::count_if(histories_[workload.name].losses, [&](const Loss& loss) {
        return loss.version > call.outlook.version_of(kube::kinds::pod) || loss.at >= also_since;
      }));
}

}  // namespace plumb::model
