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
    // Sends the request once, in the order of its lane, and only while its fence is open. Always
    // answers.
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
  /// RBAC refused the first list, or the kind's CRD is missing. `keys` is empty.
  bool is_unavailable = false;
};

using ObjectSink = Interface<
    // In the order in which the server reported them.
    Takes<ObjectsChanged>>;

using Cache = ObjectSink::extend<
    // A list is complete. Any object of the kind that is not in it has been deleted.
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

struct PoliciesChanged {
  /// Set if one has changed, and in the first message that has namespaces.
  std::optional<std::vector<kube::SizingPolicyPtr>> policies;
  /// Those that a change may affect.
  std::vector<sizing::NamespaceWorkloads> namespaces;
  /// A kind whose cache is missing or may be out of date. Null if there is none.
  const kube::Kind* unknown_kind = nullptr;
};

using PolicySubscriber = Interface<
    // The first holds every namespace. At most two come in a second.
    Takes<PoliciesChanged>>;

struct SubscribeToPolicies {
  PolicySubscriber subscriber;
};

struct ResendNamespaces {
  std::vector<Name> namespaces;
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
  sizing::Assumed assumed;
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

/// Owns the inventory. It publishes nothing until every kind has been listed once.
using ClusterIndex = Cache::extend<
    // The subscription lasts until the subscriber ends. Send it only after the caches have synced.
    Takes<Subscribe>,
    // The same, for one subscriber at a time.
    Takes<SubscribeToPolicies>,
    // Adds them to that subscriber's next message.
    Takes<ResendNamespaces>,
    // Answers once the caches have synced.
    Answers<AwaitSync, Done>,
    // Answers once every required kind has been listed.
    Answers<AwaitRequiredLists, Done>,
    // While a kind's watch is failing, its objects are kept, and no pod is disrupted.
    Takes<WatchState>,
    // Checks samples and groups them by VPA. Subscribers get pending changes before the answer is
    // sent.
    Answers<Attribute, Attributed>,
    // The workloads under which the usage of a VPA's pods was kept while it did not exist.
    Answers<FindRoots, Roots>,
    // Checkpoints whose VPA is not in the cache.
    Answers<FindOrphans, Orphans>,
    // In a dry run, replaces the write of a status.
    Takes<AssumeRecommendation>,
    // The API server's features. The caches do not count as synced before the first of these.
    Takes<ServerRead>,
    // Stores what could be read of a custom owner.
    Answers<OwnerRead, StillNeeded>, Takes<Wake>>;

/// Reads the API server's features at the start, and periodically in case of an upgrade.
using ServerReader = Interface<Takes<Wake>>;

struct TrackOwner {
  sizing::OwnerKey owner;
  sizing::OwnerNeed need = sizing::OwnerNeed::scale;
  ClusterIndex index;
};

using CustomOwnerReader = Interface<
    // Reads the owner at once, and then periodically until the index no longer needs it.
    Takes<TrackOwner>, Takes<Wake>>;

}  // namespace plumb::msg
