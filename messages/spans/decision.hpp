#pragma once

#include <string>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::tracing {

/// Something that an actor decided, or that failed.
struct Decision {
  /// One word that programs can rely on, such as `TargetChanged`.
  Name reason;
  /// For people, with the numbers.
  std::string detail;
  bool is_failure = false;

  bool operator==(const Decision&) const = default;
};

/// A decision as a replica keeps it.
struct DecisionRecord {
  Time at;
  /// Empty if it concerns no VPA.
  kube::ObjectKey vpa;
  Name actor;
  Decision decision;
  Name trigger;
  /// From the trigger to the decision.
  Duration delay{};
  /// The longest wait in that time. Empty if there was none.
  Name waited_for;
  Duration waited{};
  /// A failure that repeats, and the attempt before it, are kept once. `at` is the latest time.
  std::int64_t count = 1;
  Time first_at;

  bool operator==(const DecisionRecord&) const = default;
};

struct DecisionPage {
  /// The oldest first.
  std::vector<DecisionRecord> records;
  /// The replica's name in the Lease. Empty without an election.
  std::string identity;
  Time replica_started;
  /// No later decision about the target has been dropped.
  Time complete_since;

  bool operator==(const DecisionPage&) const = default;
};

}  // namespace plumb::tracing
