#include "actors/admission/reviewer.hpp"

#include "sizing/pod/injected.hpp"

namespace plumb::actors {

using Outcome = kube::Verdict::Outcome;

Reviewer::Reviewer(Runtime& runtime, const Settings& settings,
                   std::shared_ptr<SharedInventory> inventory, FindOwner find_owner)
    : runtime_(runtime),
      rules_(settings.webhook->rules),
      installation_(settings.installation()),
      inventory_(std::move(inventory)),
      find_owner_(std::move(find_owner)),
      sees_pods_(settings.recommender || settings.updater) {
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
  const auto pending = std::make_shared<PendingReview>(
      PendingReview{std::move(*decoded), std::move(answer), began, runtime_.clock.uptime()});
  const auto& subject = pending->review.subject;
  if (std::holds_alternative<kube::Pod>(subject)) {
    check_owner(pending);
  } else if (const auto* const change = std::get_if<kube::VpaChange>(&subject)) {
    conclude(*pending, Subject::vpa, admit_vpa(pending->review, *change));
  } else if (const auto* const bad = std::get_if<kube::UndecodableObject>(&subject)) {
    conclude(*pending,
             bad->type == kube::UndecodableObject::Type::pod ? Subject::pod : Subject::vpa,
             sizing::admit_undecodable(*bad));
  } else {
    conclude(*pending, Subject::unknown, {Outcome::error});
  }
}

kube::Verdict Reviewer::admit_vpa(const kube::Review& review, const kube::VpaChange& change) const {
  if (!inventory_->read().scope().covers(review.key.ns)) return {};
  if (review.dry_run) {
    // It may be an updater's webhook check, which must fail until pods can be sized.
    if (!inventory_->is_synced()) return {};
    if (auto answer = sizing::answer_probe(change, installation_)) return std::move(*answer);
  }
  return sizing::admit_vpa(change, inventory_->read().flags());
}

void Reviewer::check_owner(const std::shared_ptr<PendingReview>& pending) {
  if (!inventory_->is_synced()) {
    conclude(
        *pending, Subject::pod,
        {.outcome = Outcome::error, .warnings = {"Plumb is starting, so the pod keeps its size"}});
    return;
  }
  const auto& pod = pending->pod();
  const auto& ns = pod.meta.key.ns;
  if (!pod.controller || pod.controller->name.empty() || pod.controller_uid.empty() || ns.empty() ||
      !inventory_->read().scope().covers(ns)) {
    conclude(*pending, Subject::pod, {});
    return;
  }
  const auto owner = pending->owner();
  if (inventory_->has_owner(owner, pod.controller_uid)) {
    admit_pod(pending, owner.ref);
    return;
  }
  // A built-in owner is fetched even without a VPA, so that the delay does not reveal whether there
  // is one. Few custom owners are cached, so for them this would cost one request for each pod.
  if (!kube::builtin_kind(owner.ref) && !inventory_->admission_for(ns, owner.ref).vpa) {
    conclude(*pending, Subject::pod, {});
    return;
  }
  ++pending->owners_asked_for;
  find_owner_(owner, pod.controller_uid,
              std::bind_front(&Reviewer::admit_if_found, shared_from_this(), pending));
}

void Reviewer::admit_if_found(const std::shared_ptr<PendingReview>& pending, bool is_found,
                              const std::optional<kube::ObjectRef>& parent) {
  const auto owner = pending->owner();
  // The cache may have caught up meanwhile.
  if (is_found || inventory_->has_owner(owner, pending->pod().controller_uid)) {
    const bool is_linked = !is_found || inventory_->admission_for(owner.ns, owner.ref).vpa;
    admit_pod(pending, is_linked ? owner.ref : parent);
    return;
  }
  conclude(*pending, Subject::pod, {});
  if (!inventory_->admission_for(owner.ns, owner.ref).vpa) return;
  const std::scoped_lock lock{mutex_};
  unconfirmed_owners_.warn(
      runtime_.clock.uptime(), "pod_not_sized",
      {{"object", pending->review.key},
       {"error", fmt::format("its owner {} was not found with the UID that the review states. If "
                             "the pod is real, check that RBAC lets Plumb get that kind",
                             owner.ref)}});
}

void Reviewer::admit_pod(const std::shared_ptr<PendingReview>& pending,
                         const std::optional<kube::ObjectRef>& ancestor) {
  constexpr int most_owners_asked_for = 2;
  const auto& ns = pending->review.key.ns;
  const auto found = ancestor ? inventory_->admission_for(ns, *ancestor, runtime_.clock.now())
                              : sizing::Inventory::Admission{};
  if (found.unknown_owner && pending->owners_asked_for++ < most_owners_asked_for) {
    find_owner_({ns, *found.unknown_owner}, {},
                [self = shared_from_this(), pending](bool, const auto& parent) {
                  self->admit_pod(pending, parent);
                });
    return;
  }
  conclude(*pending, Subject::pod, found.vpa ? size(pending->review, found) : kube::Verdict{});
}

kube::Verdict Reviewer::size(const kube::Review& review,
                             const sizing::Inventory::Admission& found) {
  const sizing::WebhookCall call{review, runtime_.clock.now()};
  auto verdict = size_within_quotas(review, call, found);
  if (auto* const patch = std::get_if<kube::PodPatch>(&verdict.action))
    *patch = call.finish(std::move(*patch));
  return verdict;
}

sizing::PodFloors Reviewer::floors_for(const kube::Pod& pod, const kube::Review& review,
                                       const sizing::WebhookCall& call,
                                       const sizing::Inventory::Admission& found) {
  const auto now = runtime_.clock.now();
  const sizing::FloorFinder finder{found.view, now, call.pod(), found.owner.get()};
  if (!finder.open_trial()) return finder.for_new_pod(pod);
  const std::scoped_lock lock{mutex_};
  return finder.for_new_pod(
      pod, {.joins_trial = trials_.takes_place(review, call, found.view, finder, now)});
}

kube::Verdict Reviewer::size_within_quotas(const kube::Review& review,
                                           const sizing::WebhookCall& call,
                                           const sizing::Inventory::Admission& found) {
  const auto pod = sizing::with_injections(call.pod(), found.sibling.get());
  const auto limited = call.without_overridden_containers(*found.vpa);
  const auto& vpa = limited ? *limited : *found.vpa;
  const auto node = inventory_->own_node_of(pod);
  const auto floors = floors_for(pod, review, call, found);
  const auto admit = [&](const sizing::QuotaAccount& quotas) {
    return sizing::admit_pod(pod, vpa, *found.view.limits, rules_, quotas, node, found.view.server,
                             floors);
  };
  if (found.quotas.empty())
    return admit(found.knows_quotas ? sizing::QuotaAccount{} : sizing::QuotaAccount::unknown());

  const auto now = runtime_.clock.uptime();
  const std::scoped_lock lock{mutex_};
  std::erase_if(recent_, [&](const auto& one) {
    return now - one.second.since > sizing::RecentAdmissions::lifetime;
  });
  auto& recent = recent_.try_emplace(pod.meta.key.ns, Burst{now}).first->second.admissions;
  recent.forget(call.first_review());
  const auto account = recent.account_for(
      pod, {found.quotas, sees_pods_ ? found.wanted_pods : 0, found.present_pods});
  auto verdict = admit(account);
  const auto* const patch = std::get_if<kube::PodPatch>(&verdict.action);
  if (patch && !review.dry_run) recent.note_admitted(pod, patch->changes, call.first_review());
  return verdict;
}

void Reviewer::conclude(const PendingReview& finished, Subject subject,
                        const kube::Verdict& verdict) {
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
  warnings_.warn(ended, denial ? "vpa_denied" : "pod_not_sized",
                 {{"object", finished.review.key},
                  {"error", denial ? describe(*denial) : verdict.warnings.front()}});
}

}  // namespace plumb::actors
