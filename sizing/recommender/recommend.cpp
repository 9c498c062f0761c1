#include "sizing/recommender/recommend.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// Covers open windows only. In a closed one, an OOM bump looks the same as usage.
void note_bumps(const MemoryPeaks& peaks, const StepRecorder& recorder) {
  for (const auto& window : peaks.windows()) {
    if (!window.is_open || window.oom_peak <= window.usage_peak) continue;
    recorder.add(window.oom_cause == kube::OomCause::kill ? "oomBump" : "evictionBump",
                 fmt::format("the {} at {} counts as a peak of {}", name_of(window.oom_cause),
                             kube::format_time(window.last_oom), recorder.show(window.oom_peak)));
  }
}

void note_young_pods(const MemoryPeaks& peaks, const HistoryRules& rules,
                     const StepRecorder& recorder) {
  if (!peaks.leaves_out_young_pods(rules)) return;
  recorder.add(
      "youngPods",
      fmt::format("the youngest pods are left out, because they would lower the target and "
                  "have run for less than {}",
                  kube::format_duration(rules.pods_are_young_for())));
}

}  // namespace

std::int32_t count_sized(const kube::Pod& pod, const kube::VpaSpec& spec) {
  return static_cast<std::int32_t>(std::ranges::count_if(pod.containers, [&](const auto& one) {
    return spec.sizes(one) && !spec.policy_for(one.name).off;
  }));
}

PostProcessors processors_for(const Name& container, std::ptrdiff_t containers, const VpaView& view,
                              const RecommenderRules& rules) {
  const auto& policy = view.vpa->spec.policy_for(container);
  const auto for_resource = [&](Resource resource) -> std::optional<PostProcessor> {
    if (policy.off || !policy.controlled[resource]) return std::nullopt;
    return PostProcessor{resource, floor_per_container(resource, containers, rules),
                         view.settings->recommender.step_for(container, resource), policy, rules};
  };
  return {for_resource(Resource::cpu), for_resource(Resource::memory)};
}

std::optional<kube::ContainerRecommendation> recommend_container(
    const ContainerHistory& history, const HistoryRules& history_rules,
    const ContainerEstimator& estimator, const PostProcessors& processors, const kube::Vpa& vpa,
    Derivation* derivation) {
  const auto& name = history.name();
  if (vpa.spec.policy_for(name).off) return std::nullopt;
  const auto* const published = kube::find(vpa.recommendation(), name);
  const auto memory = history.memory().histogram(history_rules);
  const PerResource<const Histogram*> usage{&history.cpu(), &memory};
  if (usage.cpu->empty() && usage.memory->empty() && !published) return std::nullopt;

  kube::ContainerRecommendation entry{.container = name};
  for (const auto resource : all_resources) {
    const auto& processor = processors[resource];
    if (!processor) continue;
    const StepRecorder recorder{derivation, name, resource};
    if (recorder && resource == Resource::memory) {
      note_bumps(history.memory(), recorder);
      note_young_pods(history.memory(), history_rules, recorder);
    }
    if (!usage[resource]->empty()) {
      const EstimatorInput input{history, history_rules, *usage[resource], *processor};
      processor->fill(entry, estimator.estimate(input, recorder), recorder);
    } else if (published) {
      processor->keep(entry, *published, recorder);
    }
  }
  return entry;
}

void raise_memory_target(kube::ContainerRecommendation& entry, const kube::OomFloor& floor,
                         const VpaView& view, const RecommenderRules& rules,
                         Derivation* derivation) {
  const auto least = floor.memory;
  const PostProcessor processor{
      Resource::memory,
      {},
      view.settings->recommender.step_for(entry.container, Resource::memory),
      view.vpa->spec.policy_for(entry.container),
      rules};
  if (!entry.target.memory || processor.uncapped(least) <= entry.uncapped_target.memory) return;
  const StepRecorder recorder{derivation, entry.container, Resource::memory};
  if (recorder) {
    recorder.add(floor.cause == kube::OomCause::kill ? "oomFloor" : "evictionFloor",
                 fmt::format("raised to {}, the floor after an {}", recorder.show(least),
                             name_of(floor.cause)),
                 least);
  }
  entry.uncapped_target.memory = processor.uncapped(least, recorder);
  entry.target.memory = processor.capped(entry.uncapped_target.memory, recorder);
  entry.upper_bound.memory = std::max(entry.upper_bound.memory, entry.target.memory);
}

}  // namespace plumb::sizing
