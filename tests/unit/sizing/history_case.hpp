#pragma once

#include "kube/api/object.hpp"
#include "sizing/recommender/vpa_recommender.hpp"
#include "sizing/settings/settings_resolver.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb {

// GoogleTest looks for this name.
// NOLINTNEXTLINE(readability-identifier-naming)
inline void PrintTo(const Amount& amount, std::ostream* out) { *out << amount.value; }

}  // namespace plumb

namespace plumb::objects {

/// 2026-01-01T00:00:00Z
inline constexpr Time new_year{1'767'225'600s};

constexpr Amount mebibytes(std::int64_t count) { return {count << 20}; }

template <class T>
std::shared_ptr<const T> shared(T value) {
  return std::make_shared<const T>(std::move(value));
}

/// A view with nothing but the VPA and its settings, as the inventory resolves them.
inline sizing::VpaView resolved_view(const kube::Vpa& vpa, const sizing::VpaFlags& flags = {}) {
  sizing::SettingsResolver resolver{flags};
  return {resolver.resolve(shared(vpa)), resolver.settings_of(vpa.meta.key)};
}

inline std::string checkpoint_text(const Name& container, const kube::SavedHistory& history) {
  return kube::encode_checkpoint({.meta = {.key = {Name{"shop"}, Name{"web-" + container.str()}}},
                                  .vpa = Name{"web"},
                                  .container = container,
                                  .history = history});
}

inline kube::CheckpointPtr checkpoint_from(std::string_view text) {
  return must(kube::parse_as<kube::CheckpointPtr>(kube::kinds::checkpoint, text));
}

/// One VPA with its pods and stored checkpoints, and the recommender that leads just now.
struct HistoryCase {
  sizing::RecommenderRules rules;
  sizing::FeatureGates gates;
  kube::Vpa vpa{.meta = {.key = {Name{"shop"}, Name{"web"}}}};
  std::map<std::string, kube::Pod, std::less<>> pods;
  std::map<Name, kube::CheckpointPtr> stored;
  std::uint32_t template_hash = 0;
  std::optional<ClusterSize> cluster_size;
  Time now = new_year;
  std::optional<sizing::VpaRecommender> recommender{rules};

  kube::Container& run(std::string_view pod_name, std::string_view container = "app") {
    auto& pod = pods[std::string{pod_name}];
    pod.meta.key = {vpa.meta.key.ns, Name{pod_name}};
    pod.phase = kube::PodPhase::running;
    return pod.containers.edit().emplace_back(kube::Container{.name = Name{container}});
  }

  sizing::VpaRecommender::Observed observe(const std::vector<sizing::Oom>& ooms = {}) {
    auto view = resolved_view(vpa, {gates, rules.estimator, rules.whole_cpus_on_request});
    view.template_hash = template_hash;
    if (cluster_size) view.cluster_size = shared(*cluster_size);
    auto& group = view.groups.emplace_back();
    for (const auto& [name, pod] : pods) group.pods.push_back(shared(pod));
    for (const auto& [name, checkpoint] : stored) view.checkpoints.push_back(checkpoint);
    return recommender->observe(shared(std::move(view)), ooms, now);
  }

  /// `usage` is `CPU/MEMORY`, where either may be missing.
  bool use(std::string_view pod, std::string_view usage, std::string_view container = "app") {
    sizing::Sample sample{kube::pod_id(pod), Name{container}, now};
    if (const auto known = pods.find(pod); known != pods.end())
      sample.pod_started = sizing::start_of(known->second);
    const auto list = amounts(usage);
    for (const auto resource : all_resources) {
      if (list[resource]) sample.used[resource] = kube::amount_in(list, resource);
    }
    return add(sample);
  }

  /// False if the sample is a repeat.
  bool add(const sizing::Sample& sample) {
    bool is_added = false;
    recommender->add_samples({&sample, 1}, now, [&](const auto&) { is_added = true; });
    return is_added;
  }

  /// Every pod's container `app` uses that much, with a sample every ten minutes.
  void live(Duration span, std::string_view usage) {
    rules.sample_stands_for = 10min;
    for (const auto end = now + span; now < end; now += 10min) {
      for (const auto& [name, pod] : pods) use(name, usage);
    }
    observe();
  }

  sizing::Oom oom(std::string_view pod, Amount memory) const {
    return {kube::pod_id(pod), Name{"app"}, now, {memory}};
  }

  /// As the API server would: it keeps the text, and gives it a new version.
  kube::CheckpointPtr store(std::string_view text) {
    auto checkpoint = *checkpoint_from(text);
    auto& slot = stored[checkpoint.container];
    checkpoint.meta.uid = checkpoint.container;
    checkpoint.meta.generation = slot ? slot->meta.generation + 1 : 1;
    checkpoint.meta.version = std::to_string(checkpoint.meta.generation);
    slot = shared(std::move(checkpoint));
    return slot;
  }

  void save() {
    for (const auto& write : recommender->take_writes(now)) {
      if (write.history) {
        recommender->note_stored(write.container,
                                 store(checkpoint_text(write.container, *write.history)));
      } else {
        stored.erase(write.container);
        recommender->note_stored(write.container, nullptr);
      }
    }
  }

  sizing::VpaRecommender::Observed restart() {
    recommender.emplace(rules);
    return observe();
  }

  const sizing::VpaHistory::Container& container(std::string_view name = "app") const {
    const auto* const found = recommender->history().containers().find(Name{name});
    if (!found) throw std::runtime_error{fmt::format("{} has no history", name)};
    return *found;
  }

  sizing::Histogram peaks() const { return container().memory().histogram(rules.history); }

  /// `app 25m/250Mi; logs 25m/`
  std::string targets() {
    std::vector<std::string> each;
    for (const auto& entry : recommender->estimate()) {
      each.push_back(fmt::format("{} {}", entry.container, spelled(entry.target)));
    }
    return fmt::to_string(fmt::join(each, "; "));
  }
};

}  // namespace plumb::objects
