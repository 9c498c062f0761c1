#pragma once

// recommender ─┬─ metrics fetcher
//              ├─ one actor per VPA
//              ├─ unclaimed history, and with Prometheus the history loader
//              └─ checkpoint writer, checkpoint sweeper

#include "messages/leadership.hpp"
#include "sizing/past/past_workload.hpp"
#include "sizing/recommender/checkpoint_reconciler.hpp"

namespace plumb::msg {

struct Inherit {
  sizing::WorkloadHistory history;
  std::vector<kube::SavedDemand> demand;
  /// Whether this is the history from Prometheus, which the VPA has been waiting for.
  bool is_awaited = false;
  /// What the VPA's status should say about that.
  std::optional<kube::Condition> outcome;
};

using HistoryReceiver = Interface<
    // Adds usage from before the VPA's actor existed.
    Takes<Inherit>>;

struct HandOver {
  sizing::VpaViewPtr view;
  HistoryReceiver receiver;
};

using HistorySource = Interface<
    // Sends the receiver the usage history of its pods.
    Takes<HandOver>>;

struct AddSamples {
  std::vector<sizing::Sample> samples;
  Round round;
};

struct TakeWrites {};

struct Writes {
  std::vector<sizing::CheckpointWrite> writes;
};

struct CheckpointOutcome {
  Name container;
  /// The checkpoint on the API server, if known. Null if it does not exist.
  std::optional<kube::CheckpointPtr> stored;
  /// Unless `none`, the write did not go through and is still this urgent.
  sizing::SaveUrgency unsaved = sizing::SaveUrgency::none;
  /// Set if the write was refused, or has failed again.
  Name error;
};

/// One VPA's history and recommendation.
using VpaRecommender = VpaObserver::extend_with<HistoryReceiver, HistorySource>::extend<
    // One read's samples. Sent every interval, even if there are none.
    Takes<AddSamples>,
    // Returns the unsaved history. A `CheckpointOutcome` must follow for each write.
    Answers<TakeWrites, Writes>, Takes<CheckpointOutcome>, Takes<Wake>>;

struct SaveCheckpoints {
  kube::ObjectKey vpa;
  VpaRecommender holder;
  sizing::SaveUrgency urgency = sizing::SaveUrgency::routine;
};

struct IntervalBegan {
  std::size_t vpas = 0;
};

using CheckpointWriter = Interface<
    // Queues the VPA, once. Routine saves are spread over time, and the others go at once.
    Takes<SaveCheckpoints>,
    // Renews the time allowed for routine saves.
    Takes<IntervalBegan>,
    // Saves all that is queued, the most valuable first, and then answers.
    Answers<WindDown, Done>, Takes<Wake>>;

/// Deletes the checkpoints of VPAs that are gone.
using CheckpointSweeper = Interface<Takes<Wake>>;

struct UnclaimedUsage {
  std::map<sizing::OwnerKey, std::vector<sizing::Sample>> by_workload;
};

/// Keeps the usage of workloads that have no VPA yet.
using UnclaimedHistory = HistorySource::extend<
    // One read's samples. A workload that is absent is gone, or has a VPA now.
    Takes<UnclaimedUsage>>;

struct Import {
  sizing::VpaViewPtr view;
  HistoryReceiver receiver;
  sizing::TimeSpan span;
};

using HistoryLoader = Interface<
    // Sends the receiver its history from Prometheus, even if there is none or the queries fail.
    Takes<Import>, Takes<Wake>>;

struct ReadUsage {
  /// Needed for external metrics only, which must be asked for pod by pod.
  std::vector<sizing::VpaViewPtr> vpas;
};

struct Usage {
  std::vector<kube::ContainerUsage> containers;
  bool has_failed = false;
};

using MetricsFetcher = Interface<
    // Answers within about an interval, with nothing if every try in that time has failed.
    Answers<ReadUsage, Usage>, Takes<Wake>>;

/// Keeps one actor for each VPA that names this recommender, and paces the reads of usage.
using Recommender = VpaSubscriber::extend<
    // Reads no more, and answers when the checkpoints are saved.
    Answers<WindDown, Done>, Takes<Wake>>;

}  // namespace plumb::msg
