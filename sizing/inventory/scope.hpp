#pragma once

#include <vector>

#include "kube/api/vpa.hpp"

namespace plumb::sizing {

inline constexpr std::string_view default_recommender = "default";

/// `AppliedByRecommender`: the installation with this name also updates the VPA's pods.
kube::Condition applied_by_mark(const Name& recommender);

/// The part of the cluster that one installation looks after.
struct Scope {
  /// If set, the only namespace.
  Name only_namespace;
  /// If any, the only ones. Unlike `only_namespace` they do not narrow the watches.
  std::vector<Name> listed_namespaces;
  std::vector<Name> ignored_namespaces;
  Name recommender{default_recommender};
  /// Set for all roles under a recommender name of their own. They size only their own VPAs, and
  /// mark those so that the default installation does not size them as well.
  bool is_self_contained = false;

  bool covers(const Name& ns) const;
  bool recommends_for(const kube::Vpa& vpa) const;
  bool applies(const kube::Vpa& vpa) const;
};

}  // namespace plumb::sizing
