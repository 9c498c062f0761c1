#pragma once

// Every replica:   gateway ── watchers ──> cluster index ──> subscribers, webhook

#include <memory>
#include <vector>

#include "kube/client/list_watch.hpp"
#include "messages/caf.hpp"
#include "messages/spans/cause.hpp"
#include "sizing/inventory/inventory.hpp"

namespace plumb::msg {

struct Call {
  kube::Request request;
};

struct Reply {
  kube::Response response;
};

struct Completed {
  std::uint64_t call = 0;
  kube::Response response;
};

struct Drain {
  kube::FencePtr fence;
};

/// Paces requests to one server.
using Gateway = Interface<
    // Sends it once, when its lane's turn comes and only while its fence is open. Always answers.
    Answers<Call, Reply>,
    // Fails the fence's queued and future calls; answers when none of its writes is in flight.
    Answers<Drain, Done>,
    // From the transport's thread.
    Takes<Completed>, Takes<Wake>>;

struct ObjectsChanged {
  const kube::Kind* kind = nullptr;
  std::vector<kube::Change> changes;
};

struct Listed {
  const kube::Kind* kind = nullptr;
  std::vector<kube::ObjectKey> keys;
  /// Then there are no keys, however many objects there may be. It is only ever the first list.
  bool is_forbidden = false;
};

using ObjectSink = Interface<
    // In the order in which the server reported them.
    Takes<ObjectsChanged>>;

using Cache = ObjectSink::extend<
    // A list has arrived whole: any other object of the kind has been deleted.
    Takes<Listed>>;

struct Decoded {
  kube::Batch batch;
};

/// Lists and watches one kind, for ever.
using Watcher = Interface<
    // From the transport's thread, while a reply arrives.
    Takes<Decoded>, Takes<Wake>>;

struct VpaChange {
  kube::ObjectKey key;
  /// Null if the VPA has been deleted.
  sizing::VpaViewPtr view;
  /// Kills seen since the last view, of pods that may be gone already.
  std::vector<sizing::Oom> ooms;
  tracing::Cause cause;
};

struct VpasChanged {
  std::vector<VpaChange> changes;
};

using VpaSubscriber = Interface<
    // The first holds every VPA. Changes that come quickly after each other are merged.
    Takes<VpasChanged>>;

struct Subscribe {
  VpaSubscriber subscriber;
};

struct AwaitSync {};

struct Attribute {
  std::vector<kube::ContainerUsage> usage;
  bool with_unclaimed = false;
};

struct Attributed {
  sizing::AttributedUsage usage;
};

struct FindRoots {
  kube::ObjectKey vpa;
};

struct Roots {
  std::vector<sizing::OwnerKey> roots;
};

struct FindOrphans {};

struct Orphans {
  std::vector<kube::CheckpointPtr> checkpoints;
};

struct AssumeRecommendation {
  kube::ObjectKey vpa;
  kube::Recommendation recommendation;
};

struct AwaitRequiredLists {};

struct WatchState {
  const kube::Kind* kind = nullptr;
  bool is_current = false;
};

struct OwnerRead {
  sizing::OwnerKey owner;
  kube::CustomOwner reading;
};

struct ServerRead {
  kube::ServerFeatures server;
};

struct StillNeeded {
  sizing::OwnerNeed need = sizing::OwnerNeed::nothing;
};

/// Owns the inventory. Nothing leaves it before every kind has been listed once.
using ClusterIndex = Cache::extend<
    // Until the subscriber ends. Only for use once the caches are whole.
    Takes<Subscribe>,
    // Answers once the caches are whole.
    Answers<AwaitSync, Done>,
    // Answers once every kind that Plumb cannot do without has been listed.
    Answers<AwaitRequiredLists, Done>,
    // While a kind's watch is failing, its objects are kept, and no pod is disrupted.
    Takes<WatchState>,
    // Checks samples and sorts them by VPA. Subscribers hear of pending changes before the answer
    // is sent.
    Answers<Attribute, Attributed>,
    // The workloads under which the usage of a VPA's pods was kept while it did not exist.
    Answers<FindRoots, Roots>,
    // Checkpoints whose VPA is not in the cache.
    Answers<FindOrphans, Orphans>,
    // In a dry run, stands in for the write of a status.
    Takes<AssumeRecommendation>,
    // What the API server can do. The caches are not whole before the first.
    Takes<ServerRead>,
    // Stores what could be read of a custom owner.
    Answers<OwnerRead, StillNeeded>, Takes<Wake>>;

/// Asks the API server what it can do: at the start, and now and then in case of an upgrade.
using ServerReader = Interface<Takes<Wake>>;

struct TrackOwner {
  sizing::OwnerKey owner;
  sizing::OwnerNeed need = sizing::OwnerNeed::scale;
  ClusterIndex index;
};

using CustomOwnerReader = Interface<
    // Reads it at once, and now and then until the index says that nothing is needed of it.
    Takes<TrackOwner>, Takes<Wake>>;

}  // namespace plumb::msg
