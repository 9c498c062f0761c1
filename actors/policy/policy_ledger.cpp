#include "actors/policy/policy_ledger.hpp"

namespace plumb::actors {
namespace {

constexpr Duration cache_usually_lags = 2s;

void note_problem(kube::PolicyReport& report, std::string_view reason, const Name& problem) {
  // The choice must not depend on the order of a hash table, or the status would keep changing.
  const auto rank = [](std::string_view of) {
    constexpr std::array<std::string_view, 2> first{"WriteFailed", "Applying"};
    return std::ranges::find(first, of) - first.begin();
  };
  if (report.reason.empty() ||
      std::pair{rank(reason), problem} < std::pair{rank(report.reason.view()), report.problem}) {
    report.reason = Name{reason};
    report.problem = problem;
  }
}

}  // namespace

std::vector<PolicyLedger::Due> PolicyLedger::update(const sizing::NamespaceWorkloads& workloads,
                                                    const sizing::PolicySet& policies, Uptime now) {
  auto& ns = namespaces_[workloads.name];
  auto earlier = std::exchange(ns, {}).writes;
  std::vector<Due> due;
  const auto add = [&](VpaWrite write, bool is_urgent = false) {
    const auto key = write.key();
    const auto known = earlier.find(key.name);
    // A refusal shows in the status until a later write is answered.
    auto pending = known == earlier.end() ? Pending{} : known->second;
    const bool is_new = known == earlier.end() || !write.repeats(pending.write);
    // A VPA's version changes with its status, which is no cause to try a refused write sooner.
    const bool waits = pending.not_before > now &&
                       (!is_new || (!pending.error.empty() && write.wants_same_as(pending.write)));
    pending.write = std::move(write);
    if (waits) {
      ns.due = std::min(ns.due, pending.not_before);
    } else {
      if (!std::exchange(pending.is_queued, true) || is_urgent) due.push_back({key, is_urgent});
      pending.not_before = now;
      pending.is_sent = false;
    }
    ns.writes.emplace(key.name, std::move(pending));
  };

  for (auto& enrolment : enrol(workloads, policies)) {
    count(enrolment, ns.counts);
    if (!enrolment.problem.empty()) {
      auto& problem = ns.bad_annotations[enrolment.wanted->policy->name()];
      problem = std::max(problem, enrolment.problem);
    }
    const auto& stored = enrolment.entry.from_policy;
    if (enrolment.edit == sizing::VpaEdit::remove) {
      add({std::nullopt, stored, premises_of(enrolment, workloads.object, policies)});
    } else if (enrolment.edit != sizing::VpaEdit::none) {
      add({std::move(enrolment.wanted), stored}, enrolment.entry.has_oom_killed_pod);
    }
  }
  for (const auto& orphan : workloads.orphans)
    add({std::nullopt, orphan, sizing::premises_of(*orphan)});
  if (ns.counts.empty() && ns.writes.empty()) namespaces_.erase(workloads.name);
  return due;
}

PolicyLedger::Pending* PolicyLedger::find(const kube::ObjectKey& vpa) {
  const auto ns = namespaces_.find(vpa.ns);
  if (ns == namespaces_.end()) return nullptr;
  const auto found = ns->second.writes.find(vpa.name);
  return found == ns->second.writes.end() ? nullptr : &found->second;
}

/// Null if another write is wanted by now.
PolicyLedger::Pending* PolicyLedger::find(const VpaWrite& write) {
  auto* const pending = find(write.key());
  return pending && write.repeats(pending->write) ? pending : nullptr;
}

const VpaWrite* PolicyLedger::take_write(const kube::ObjectKey& vpa, Uptime now) {
  auto* const pending = find(vpa);
  if (!pending) return nullptr;
  pending->is_queued = false;
  return pending->not_before <= now ? &pending->write : nullptr;
}

void PolicyLedger::note_sent(const VpaWrite& write, Uptime now) {
  auto* const pending = find(write);
  if (!pending) return;
  pending->backoff = std::clamp<Duration>(2 * pending->backoff, cache_usually_lags, 1min);
  pending->not_before = now + pending->backoff;
  pending->error = {};
  pending->is_sent = true;
  auto& due = namespaces_.at(write.key().ns).due;
  due = std::min(due, pending->not_before);
}

void PolicyLedger::note_refusal(const VpaWrite& write, const Name& error, bool concerns_namespace,
                                Uptime now) {
  auto* const refused = find(write);
  if (!refused) return;
  auto& ns = namespaces_.at(write.key().ns);
  refused->error = error;
  refused->backoff =
      std::clamp<Duration>(2 * refused->backoff, 5s, concerns_namespace ? 1min : 10min);
  refused->not_before = now + refused->backoff;
  ns.due = std::min(ns.due, refused->not_before);
  if (!concerns_namespace) return;
  for (auto& [name, other] : ns.writes) {
    if (other.write.verb() != write.verb()) continue;
    other.backoff = refused->backoff;
    other.not_before = refused->not_before;
  }
}

std::vector<Name> PolicyLedger::take_due_namespaces(Uptime now) {
  std::vector<Name> names;
  for (auto& [name, ns] : namespaces_) {
    if (ns.due > now) continue;
    ns.due = Uptime::max();
    names.push_back(name);
  }
  return names;
}

Uptime PolicyLedger::next_due() const {
  auto first = Uptime::max();
  for (const auto& [name, ns] : namespaces_) first = std::min(first, ns.due);
  return first;
}

std::map<Name, kube::PolicyReport> PolicyLedger::reports() const {
  const Name unwritten{"some VPAs have not been written yet"};
  std::map<Name, kube::PolicyReport> reports;
  for (const auto& [name, ns] : namespaces_) {
    for (const auto& [policy, counts] : ns.counts) reports[policy].counts += counts;
    for (const auto& [policy, problem] : ns.bad_annotations)
      note_problem(reports[policy], "InvalidAnnotation", problem);
    for (const auto& [vpa, pending] : ns.writes) {
      if (!pending.error.empty()) {
        note_problem(reports[pending.write.policy()], "WriteFailed", pending.error);
      } else if (!pending.is_sent) {
        note_problem(reports[pending.write.policy()], "Applying", unwritten);
      }
    }
  }
  return reports;
}

}  // namespace plumb::actors
