#pragma once

#include "cli/common/hpa_change.hpp"
#include "cli/common/resource_output.hpp"
#include "cli/common/snapshot.hpp"
#include "cli/explain/rule_suggestion.hpp"
#include "config/settings.hpp"
#include "kube/base/readable.hpp"
#include "sizing/base/derivation.hpp"
#include "sizing/pod/size_notes.hpp"

// The explanation of one VPA. The controller's own functions compute it, and the text and JSON
// formats only print it.
namespace plumb::cli::explain {

/// An event about the VPA.
struct VpaEvent {
  Time at;
  std::string reason;
  std::string message;
  bool is_warning = false;
};

/// All that an explanation is made from.
struct Inputs {
  sizing::VpaViewPtr view;
  /// The oldest first.
  std::vector<VpaEvent> events;
  /// Those of the namespace, for a target that is mistyped.
  std::vector<kube::ObjectRef> workloads;
  std::vector<Gap> gaps;
  Time now;
  /// Empty unless the question was about one pod.
  Name asked_pod;
  std::vector<kube::QuotaPtr> quotas;
  /// Set with `--prometheus-address`.
  std::optional<UsageRecords> past_usage;
};

/// Something about the VPA as a whole that its owner should know.
struct Note {
  /// One word, which is the type of the condition if there is one.
  std::string kind;
  std::string text;
};

struct ContainerExplanation {
  Name name;
  kube::CheckpointPtr checkpoint;
  /// Why there is no history to show. Empty if there is.
  std::string absence;
  PerResource<std::vector<kube::SavedHistogram::Bucket>> usage;
  sizing::Derivation steps;
  /// The result of the steps, and the recommendation in the status. Pods follow the status.
  kube::ContainerRecommendation worked_out;
  kube::ContainerRecommendation stated;
  /// Of the newest pod.
  kube::ResourceList requests;
};

/// A hold, with all the pods that it keeps from their size.
struct HoldExplanation {
  /// The hold comes from a plan made here, or from the controller.
  enum class Source : std::uint8_t { plan, status, event };

  std::string reason;
  std::string object;
  std::string cause;
  std::string remedy;
  Source source = Source::plan;
  /// When the controller reported it.
  std::optional<Time> reported_at;
  std::vector<Name> pods;
};

struct PodExplanation {
  /// The most urgent first.
  enum class Next : std::uint8_t { held, eviction, resize, later, nothing };

  struct Size {
    Name container;
    kube::Requirements current;
    /// Values that would not change are as in `current`.
    kube::Requirements wanted;
    sizing::SizeNotes notes;
  };

  Name name;
  std::vector<Size> sizes;
  Next next = Next::nothing;
  /// For a pod that is held, the hold's reason.
  std::string why;
  /// With `Next::later`, if the time is known.
  std::optional<Time> at;
};

struct TrialExplanation {
  kube::Trial trial;
  std::vector<Name> pods;
};

struct SettingExplanation {
  /// `workload` is an annotation that a policy has copied from it. `flags` is a default.
  enum class Source : std::uint8_t { policy, workload, vpa, flags };

  /// A field of the VPA's spec, or an annotation.
  std::string name;
  std::string value;
  Source source = Source::flags;
  bool is_invalid = false;
};

struct Explanation {
  kube::VpaPtr vpa;
  /// The SizingPolicy that wrote the VPA. Empty for a hand-written one.
  std::string policy;
  std::vector<SettingExplanation> settings;
  std::vector<Note> notes;
  std::vector<ContainerExplanation> containers;
  std::vector<PodExplanation> pods;
  std::vector<HoldExplanation> holds;
  /// The last few, the oldest first.
  std::vector<VpaEvent> events;
  std::vector<Gap> gaps;
  Time now;
  /// Empty unless Plumb has stored it.
  kube::Sizes proven;
  std::optional<TrialExplanation> trial;
  /// Those that last.
  std::vector<kube::Pause> pauses;
  std::optional<kube::Pin> pin;
  std::optional<kube::SizeChange> last_change;
  std::optional<HpaChange> hpa_change;
  std::optional<RuleSuggestion> suggestion;
};

Explanation explain(Inputs inputs, const Settings& settings);

/// The parts of `explain`. The first returns the conditions that the recommender would write.
std::vector<kube::Condition> explain_containers(const Inputs& inputs,
                                                const sizing::RecommenderRules& rules,
                                                Explanation& explanation);
void explain_pods(const Inputs& inputs, const sizing::UpdateRules& rules, Explanation& explanation);
void explain_settings(const Inputs& inputs, Explanation& explanation);
void explain_decreases(const Inputs& inputs, Explanation& explanation);

/// Adds a note for each container and resource that would not be sized in a new pod.
void add_unsized_notes(const Inputs& inputs, std::vector<Note>& notes);

void print_text(const Explanation& explanation, Console& console);
nlohmann::ordered_json as_json(const Explanation& explanation);

}  // namespace plumb::cli::explain
