#include "actors/admission/reviewer.hpp"

#include "sizing/pod/injected.hpp"

namespace plumb::actors {

using Outcome = kube::Verdict::Outcome;

Reviewer::Reviewer(Runtime& runtime, const sizing::AdmissionRules& rules,
                   std::shared_ptr<SharedInventory> inventory, FindParent find_parent,
                   bool sees_pods)
    : runtime_(runtime),
      rules_(rules),
      inventory_(std::move(inventory)),
      find_parent_(std::move(find_parent)),
      sees_pods_(sees_pods) {
  auto& metrics = runtime.metrics;
  auto* latency = latencies_.begin();
  for (const auto* subject : {"unknown", "Pod", "VPA"}) {
    for (const auto outcome : {Outcome::skipped, Outcome::applied, Outcome::error}) {
      *latency++ = &metrics(metric::admission_latency,
                            {{"status", std::string{name_of(outcome)}}, {"resource", subject}});
    }
  }
  auto* step = steps_.begin();
  for (const auto* name : {"read_request", "admit", "build_response", "write_response", "total"}) {
    *step++ = &metrics(metric::admission_steps, {{"step", name}});
  }
  pods_ = {&metrics(metric::admitted_pods, {{"applied", "false"}}),
           &metrics(metric::admitted_pods, {{"applied", "true"}})};
}

prometheus::Histogram& Reviewer::latency(Subject subject, Outcome outcome) {
  return *latencies_[static_cast<std::size_t>(subject) * 3 + static_cast<std::size_t>(outcome)];
}

void Reviewer::count_refusal() { latency(Subject::unknown, Outcome::error).Observe(0); }

void Reviewer::review(std::string_view body, Answer answer) {
  const auto began = runtime_.clock.uptime();
  auto decoded = kube::decode_review(body);
  if (!decoded) {
    count_refusal();
    answer(fail(decoded.error()));
    return;
  }
  const auto pending = std::make_shared<Case>(
      Case{std::move(*decoded), std::move(answer), began, runtime_.clock.uptime()});
  const auto& subject = pending->review.subject;
  if (const auto* const pod = std::get_if<kube::Pod>(&subject)) {
    admit_pod(pending, pod->controller);
  } else if (const auto* const change = std::get_if<kube::VpaChange>(&subject)) {
    // A dry run may be an updater's probe, which must not pass while pods would go unsized.
    const bool is_ours = inventory_->read().scope().covers(pending->review.key.ns) &&
                         (inventory_->is_synced() || !pending->review.dry_run);
    conclude(*pending, Subject::vpa,
             is_ours ? sizing::admit_vpa(*change, rules_) : kube::Verdict{});
  } else if (const auto* const bad = std::get_if<kube::UndecodableObject>(&subject)) {
    conclude(*pending,
             bad->type == kube::UndecodableObject::Type::pod ? Subject::pod : Subject::vpa,
             sizing::admit_undecodable(*bad));
  } else {
    conclude(*pending, Subject::unknown, {Outcome::error});
  }
}

void Reviewer::admit_pod(const std::shared_ptr<Case>& pending,
                         const std::optional<kube::ObjectRef>& owner) {
  constexpr int most_owners_asked_for = 2;
  const auto& pod = std::get<kube::Pod>(pending->review.subject);
  if (!inventory_->is_synced()) {
    conclude(
        *pending, Subject::pod,
        {.outcome = Outcome::error, .warnings = {"Plumb is starting, so the pod keeps its size"}});
    return;
  }
  const auto& ns = pod.meta.key.ns;
  const auto found = owner ? inventory_->admission_for(ns, *owner) : sizing::Inventory::Admission{};
  if (found.unknown_owner && pending->owners_asked_for++ < most_owners_asked_for) {
    find_parent_({ns, *found.unknown_owner},
                 std::bind_front(&Reviewer::admit_pod, shared_from_this(), pending));
    return;
  }
  conclude(*pending, Subject::pod, found.vpa ? size(pending->review, found) : kube::Verdict{});
}

kube::Verdict Reviewer::size(const kube::Review& review,
                             const sizing::Inventory::Admission& found) {
  const sizing::WebhookCall call{review, runtime_.clock.now()};
  auto verdict = size_within_quotas(call, review.dry_run, found);
  if (auto* const patch = std::get_if<kube::PodPatch>(&verdict.action))
    *patch = call.finish(std::move(*patch));
  return verdict;
}

kube::Verdict Reviewer::size_within_quotas(const sizing::WebhookCall& call, bool is_dry_run,
                                           const sizing::Inventory::Admission& found) {
  const auto pod = sizing::with_injections(call.pod(), found.sibling.get());
  const auto sparing = call.sparing_overruled(*found.vpa);
  const auto& vpa = sparing ? *sparing : *found.vpa;
  const auto node = inventory_->own_node_of(pod);
  if (found.quotas.empty())
    return sizing::admit_pod(pod, vpa, *found.limits, rules_, {}, node, found.server);

  const auto now = runtime_.clock.uptime();
  const std::scoped_lock lock{mutex_};
  std::erase_if(recent_, [&](const auto& one) {
    return now - one.second.since > sizing::RecentAdmissions::good_for;
  });
  auto& recent = recent_.try_emplace(pod.meta.key.ns, Burst{now}).first->second.admissions;
  recent.forget(call.first_review());
  const auto account = recent.account_for(pod, {found.quotas, sees_pods_ ? found.missing_pods : 0});
  auto verdict = sizing::admit_pod(pod, vpa, *found.limits, rules_, account, node, found.server);
  const auto* const patch = std::get_if<kube::PodPatch>(&verdict.action);
  if (patch && !is_dry_run) recent.note_admitted(pod, patch->changes, call.first_review());
  return verdict;
}

void Reviewer::conclude(const Case& finished, Subject subject, const kube::Verdict& verdict) {
  const auto& clock = runtime_.clock;
  const auto decided = clock.uptime();
  auto body = encode_response(finished.review, verdict);
  const auto encoded = clock.uptime();
  finished.answer(std::move(body));
  const auto ended = clock.uptime();

  const std::array took{finished.decoded - finished.began, decided - finished.decoded,
                        encoded - decided, ended - encoded, ended - finished.began};
  for (std::size_t step = 0; step < took.size(); ++step)
    steps_[step]->Observe(to_seconds(took[step]));
  latency(subject, verdict.outcome).Observe(to_seconds(took.back()));
  if (subject == Subject::pod && !sizing::is_reinvocation(finished.review, clock.now())) {
    pods_[std::holds_alternative<kube::PodPatch>(verdict.action) ? 1 : 0]->Increment();
  }

  const auto* const denial = std::get_if<kube::Denial>(&verdict.action);
  if (!denial && (verdict.outcome != Outcome::error || verdict.warnings.empty())) return;
  const std::scoped_lock lock{mutex_};
  complaints_.warn(ended, denial ? "vpa_denied" : "pod_not_sized",
                   {{"object", finished.review.key},
                    {"error", denial ? describe(*denial) : verdict.warnings.front()}});
}

}  // namespace plumb::actors
