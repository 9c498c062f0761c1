#pragma once

// elector ──> term ─┬─ status writer, event recorder
//                   ├─ policy controller ── policy status writer
//                   ├─ recommender (recommender.hpp)
//                   └─ updater (updater.hpp)

#include "kube/api/event.hpp"
#include "messages/cluster.hpp"
#include "sizing/status/status.hpp"

namespace plumb::msg {

struct Resign {
  std::function<void()> done;
};

struct StandAside {
  bool is_on = false;
};

/// Starts a term on gaining the Lease and ends the term on losing it. A watcher sends it the Lease.
using Elector = Cache::extend<
    // Ends the term, releases the Lease if that is safe, calls `done`, and leaves the election.
    Takes<Resign>,
    // While this is on, the elector has no term and does not try to acquire the Lease.
    Takes<StandAside>, Takes<Wake>>;

struct WindDown {};

/// One period of leadership. It ends with an error if any of its parts does.
using Term = Interface<
    // Stops acting, and answers when history is saved or the time for that has run out.
    Answers<WindDown, Done>>;

struct ProposeStatus {
  /// The version that the author saw.
  kube::VpaPtr vpa;
  sizing::StatusPart part;
  bool is_urgent = false;
  /// In a dry run, the record that a checkpoint would have.
  kube::SizeRecordPtr unsaved_sizes;
};

using StatusWriter = Interface<
    // Replaces the author's unwritten proposal. One that the server refuses is dropped.
    Takes<ProposeStatus>, Takes<Wake>>;

struct Record {
  kube::Event event;
};

using EventRecorder = Interface<
    // Best effort: repeats are counted, and floods are dropped.
    Takes<Record>, Takes<Wake>>;

/// Gives each workload that a SizingPolicy covers its VPA, and removes those that none wants.
using PolicyController = PolicySubscriber::extend<Takes<Wake>>;

struct ReportPolicies {
  using Entry = std::pair<kube::SizingPolicyPtr, kube::PolicyReport>;

  std::vector<Entry> reports;
};

using PolicyStatusWriter = Interface<
    // Replaces the unwritten reports. One that the status already has is not written.
    Takes<ReportPolicies>, Takes<Wake>>;

/// A token that every VPA's actor gets with a round of work. The round ends when the last actor
/// releases it.
using Round = std::shared_ptr<const void>;

struct Observe {
  sizing::VpaViewPtr view;
  std::vector<sizing::Oom> ooms;
};

using VpaObserver = Interface<
    // Replaces all that is known of the VPA and its pods. It is the actor's first message.
    Takes<Observe>>;

}  // namespace plumb::msg
