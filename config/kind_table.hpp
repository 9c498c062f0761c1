#pragma once

// What Plumb does with each kind of object. The watchers, the commands' snapshot and `doctor` all
// read the one table in kind_table.cpp. Tests compare it with the chart, with deploy/rbac and with
// every request in the simulation.

#include "config/settings.hpp"
#include "kube/client/list_watch.hpp"

namespace plumb {

/// What happens while a watch that has worked is failing. The cached objects are kept in each case.
enum class WhileFailing : std::uint8_t {
  /// No pod is evicted or resized.
  hold_updates,
  /// The inventory reports the kind as unknown.
  mark_incomplete,
  carry_on,
};

struct Watch {
  kube::Source source;
  /// If set, Plumb starts even if RBAC forbids the watch, and logs this effect once.
  std::string_view if_forbidden;
  WhileFailing while_failing = WhileFailing::hold_updates;
  /// Plumb runs without the kind until its CRD is installed.
  bool may_lack_crd = false;

  bool is_optional() const { return !if_forbidden.empty(); }
};

enum class Necessity : std::uint8_t {
  /// `doctor` fails an account without the permission.
  required,
  /// Without the permission a feature is off, and `doctor` warns.
  optional,
  /// Plumb tries, and expects to be refused. The chart need not grant it, and `doctor` skips it.
  best_effort,
};

/// Requests that a replica makes, as RBAC sees them.
struct RbacRule {
  const kube::Kind* kind = nullptr;
  std::string_view subresource;
  std::vector<std::string_view> verbs;
  /// An empty namespace is the whole cluster, and an empty name is any object.
  kube::ObjectKey object;
  Necessity necessity = Necessity::required;
  /// Completes "the account may not do this, so ...".
  std::string_view if_forbidden;
  /// What grants it without the chart.
  std::string_view manifest;

  /// `pods/eviction`, `leases.coordination.k8s.io`
  std::string resource() const;
};

/// A kind that commands such as `explain` and `report` list.
struct SnapshotKind {
  const kube::Kind* kind = nullptr;
  /// Completes "it cannot be listed, so ...".
  std::string if_unread;
  /// The output counts as complete without it, because the VPA's conditions say the same.
  bool is_optional = false;
};

std::vector<Watch> watches_for(const Settings& settings);

/// Covers the watches too. Discovery needs no permission, and has no rule.
std::vector<RbacRule> rbac_rules_for(const Settings& settings);

std::vector<SnapshotKind> snapshot_kinds();

}  // namespace plumb
