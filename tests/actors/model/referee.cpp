#include "tests/actors/model/referee.hpp"

#include "kube/api/pin.hpp"

namespace plumb::model {
namespace {

bool has_annotation(const Store& store, const std::string& vpa, std::string_view key) {
  const auto stored = store.find(address_of(kube::kinds::vpa, vpa));
  return stored && stored->document["metadata"].value("annotations", Document()).contains(key);
}

}  // namespace

Referee::Referee(const Timeline& time, Store& store, const ApiServer& server,
                 const Workloads& workloads, const Settings& settings)
    : time_(time),
      store_(store),
      workloads_(workloads),
      disruption_referee_(time, workloads, settings) {
  store.listen([this, &server](const Revision& revision) {
    if (const auto* const call = server.applying()) {
      judge(*call, revision);
    } else {
      disruption_referee_.witness(revision);
    }
  });
}

void Referee::judge(const Call& call, const Revision& revision) {
  if (call.is_leaders_write()) only_the_holder_writes(call);
  if (call.concerns(kube::kinds::checkpoint) && revision.before) history_never_shrinks(revision);
  if (call.concerns(kube::kinds::vpa) && revision.before) {
    static const Document::json_pointer target{
        "/status/recommendation/containerRecommendations/0/target"};
    if (revision.before->document.value(target, Document()) !=
        revision.after->document.value(target, Document()))
      target_changed_[call.address.name] = time_.now();
  }
  if (!call.is_disruption() || revision.after->address != call.address) return;
  ++disruptions_;
  const auto& victim = workloads_.pods().at(call.address.name);
  const auto ns = store_.find(address_of(kube::kinds::name_space, call.address.ns, ""));
  const bool is_pinned = has_annotation(store_, victim.workload->name, kube::pin_annotation);
  if (ns && ns->text.find(kube::pause_keys.paused) != std::string::npos && !is_pinned)
    note(call.address.name + " was disrupted in a paused namespace");
  for (const auto& fault : disruption_referee_.judge(call, victim, has_failed_its_trial(victim)))
    note(fault);
  if (!is_pinned) no_size_is_reached_twice(call, victim);
}

bool Referee::has_failed_its_trial(const Pod& pod) const {
  const auto& workload = *pod.workload;
  const auto mentions = [&](const kube::Kind& kind, const std::string& name,
                            std::string_view word) {
    const auto stored = store_.find(address_of(kind, name, workload.ns));
    return stored && stored->text.find(word) != std::string::npos;
  };
  return pod.requests.memory < workload.requests.memory &&
         (mentions(kube::kinds::vpa, workload.name, "triedSince") ||
          mentions(kube::kinds::checkpoint, workload.name + "-app", "triedSince"));
}

void Referee::only_the_holder_writes(const Call& call) {
  const auto holder = lease_holder(store_);
  // Without an election there is no Lease.
  if (holder == call.sender || !store_.find(lease_address)) return;
  note(fmt::format("{} wrote {} {} while the Lease was held by {:?}", call.sender,
                   call.address.plural, call.address.name, holder));
}

void Referee::no_size_is_reached_twice(const Call& call, const Pod& victim) {
  if (victim.is_unschedulable) return;
  // Only a new process reads its limit again.
  if (victim.workload->reads_memory_limit && call.subresource == "eviction") return;
  // A limit rule can update a pod whose requests stay.
  const auto vpa = store_.find(address_of(kube::kinds::vpa, victim.workload->name));
  if (vpa && vpa->text.find("plumb.vpa/limits") != std::string::npos) return;
  // The target has changed while the request was on its way.
  if (time_.now() - target_changed_[victim.workload->name] < controllers_take) return;
  // A new `minAllowed` counts before the status shows it.
  if (victim.requests.cpu < victim.workload->least_cpu) return;
  if (!victim.was_disrupted || victim.requests != target_of(store_, victim.workload->name)) return;
  note(fmt::format("{} was disrupted again, though it had reached its target", call.address.name));
}

void Referee::history_never_shrinks(const Revision& revision) {
  const auto& name = revision.after->address.name;
  if (revision.is_deletion) {
    const std::string vpa = revision.after->document["spec"]["vpaObjectName"];
    if (store_.find(address_of(kube::kinds::vpa, vpa))) note(name + " was deleted under its VPA");
    return;
  }
  constexpr double rounding = 0.999;
  const auto before = saved_in(revision.before);
  if (has_annotation(store_, revision.after->document["spec"]["vpaObjectName"],
                     kube::forget_annotation))
    return;
  const auto after = saved_in(revision.after);
  if (before.target && before.target != after.target) {
    const auto is_copy = [&](const StoredPtr& other) {
      return saved_in(other).target == before.target && saved_in(other).samples >= before.samples;
    };
    if (std::ranges::none_of(store_.list(address_of(kube::kinds::checkpoint)), is_copy))
      note(name + " was given to another workload, and no copy was kept");
    return;
  }
  // A standby may still have a longer history from before a restore, which ends earlier.
  const bool may_end_earlier = store_.was_restored() && after.samples > before.samples;
  const bool covers_less = after.samples < before.samples ||
                           (after.last_sample < before.last_sample && !may_end_earlier) ||
                           (before.first_sample && after.first_sample > before.first_sample);
  if (covers_less)
    note(fmt::format("{} shrank from {} samples to {}", name, before.samples, after.samples));
  // The low peak of a young pod counts for less once the pod is gone.
  const bool must_weigh_as_much = std::ranges::includes(after.young_pods, before.young_pods);
  if (after.highest_peak < before.highest_peak ||
      (must_weigh_as_much && after.peak_weight < before.peak_weight * rounding)) {
    note(fmt::format(
        "{} lost a peak: the highest went from {} to {}, and their weight from {} to {}", name,
        before.highest_peak.value, after.highest_peak.value, before.peak_weight,
        after.peak_weight));
  }
}

void Referee::note(std::string_view violation) {
  violations_.push_back(fmt::format("at {:.3f}s {}", to_seconds(time_.elapsed()), violation));
}

}  // namespace plumb::model
