// Where a trial stands, and what keeps a workload large.

#include "cli/explain/explanation.hpp"
#include "sizing/decrease/heap_floor.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/decrease/trouble_counter.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::cli::explain {
namespace {

/// The checkpoint has the trial as of its last save, so this counts on as a new leader would.
TrialExplanation explain_trial(const sizing::VpaView& view, Time now) {
  auto record = *view.sizes;
  sizing::SizeChanges unused;
  sizing::TroubleCounter{}.observe({view, record, now, unused});
  TrialExplanation explained{*record.trial};
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (pod.is_live() && sizing::is_trial_pod(pod, *record.trial))
      explained.pods.push_back(pod.meta.key.name);
  });
  std::ranges::sort(explained.pods);
  return explained;
}

std::string words_for_trial(const TrialExplanation& explained) {
  constexpr std::size_t most_named = 3;
  const auto& [trial, pods] = explained;
  const auto size = fmt::format("a smaller size ({})", sizing::describe(trial.size));
  const auto progress =
      fmt::format("{} of {} have passed", kube::readable(std::min(trial.passed, trial.lasts)),
                  kube::readable(trial.lasts));
  if (pods.empty())
    return fmt::format("{} waits for a pod to try it, such as the next new pod; {}", size,
                       progress);
  return fmt::format(
      "{} is tried on {}{}; {}. Restarts: {} in the trial and {} in the other pods", size,
      fmt::join(std::span{pods}.first(std::min(pods.size(), most_named)), ", "),
      pods.size() > most_named ? fmt::format(" and {} more", pods.size() - most_named) : "",
      progress, trial.tried.restarts, trial.control.restarts);
}

void add_heap_notes(const sizing::VpaView& view, const sizing::PodSizer& sizer,
                    std::vector<Note>& notes) {
  const auto& pod = *view.newest_pod();
  for (const auto& sized : sizer.size_of(pod, {.skips_waiting = true}).containers) {
    const auto& container = pod.containers[sized.index];
    const auto heap = sizing::heap_of(container, view);
    const auto has = [&](auto note) { return sized.notes.has(Resource::memory, note); };
    if (!has(sizing::SizeNote::kept_for_heap) && !has(sizing::SizeNote::heap_follows_limit))
      continue;
    // Above the template, the rule sets the limit.
    if (view.settings->recommender.rule_for(container.name, Resource::memory) &&
        kube::memory_size(sized.wanted).limit >
            sizing::template_of(pod, container, view).memory.limit) {
      continue;
    }
    const auto* const entry = kube::find(view.vpa->recommendation(), container.name);
    notes.push_back(
        {"HeapSetting",
         fmt::format(
             "{} keeps container {} at a memory request of {} and a limit of {}, although "
             "the target is {}. Lower {} to save more",
             heap.follows_limit ? "a heap that is a share of the limit"
                                : "a heap of " + kube::readable(Resource::memory, heap.bytes),
             container.name, figure(sized.wanted.requests, Resource::memory),
             figure(sized.wanted.limits.memory ? sized.wanted.limits : container.spec.limits,
                    Resource::memory),
             figure(entry->target, Resource::memory),
             heap.follows_limit ? "the template's limit" : "the heap")});
  }
}

}  // namespace

void explain_decreases(const Inputs& inputs, Explanation& explanation) {
  const auto& view = *inputs.view;
  const sizing::PodSizer sizer{view, inputs.now};
  auto& notes = explanation.notes;
  if (view.sizes) explanation.proven = view.sizes->proven;
  if (view.sizes && view.sizes->trial &&
      !sizing::rollback_in_status(view.vpa->status, view.sizes->rolled_back_at)) {
    explanation.trial = explain_trial(view, inputs.now);
    notes.push_back({"Trial", words_for_trial(*explanation.trial)});
  }
  // In the modes that update pods, a hold reports this instead.
  for (const auto& entry : view.vpa->recommendation()) {
    const auto learning = sizer.floors().learning(entry.container);
    if (learning && view.vpa->spec.mode() == kube::UpdateMode::initial)
      notes.push_back({"Learning", sizing::describe(sizing::Hold{
                                       sizing::holds::Learning{entry.container, *learning}})});
  }
  if (view.newest_pod()) add_heap_notes(view, sizer, notes);
}

}  // namespace plumb::cli::explain
