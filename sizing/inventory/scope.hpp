#pragma once

#include <vector>

#include "kube/api/vpa.hpp"

namespace plumb::sizing {

inline constexpr std::string_view default_recommender = "default";

/// `AppliedByRecommender`: the installation with this name also updates the VPA's pods.
kube::Condition applied_by_mark(const Name& recommender);

/// The namespaces and VPAs that one installation manages.
struct Scope {
  /// If set, the only namespace.
  Name only_namespace;
  /// If not empty, the only namespaces. Unlike `only_namespace`, they do not narrow the watches.
  std::vector<Name> listed_namespaces;
  std::vector<Name> ignored_namespaces;
  Name recommender{default_recommender};
  /// Set for `plumb run` with its own `--recommender-name`. It sizes only the VPAs that name it,
  /// and sets `AppliedByRecommender` so that the default installation leaves their pods alone.
  bool is_self_contained = false;

  bool covers(const Name& ns) const;
  bool covers_everything() const {
    return only_namespace.empty() && listed_namespaces.empty() && ignored_namespaces.empty();
  }
  bool recommends_for(const kube::Vpa& vpa) const;
  /// Whether this installation's updater and webhook size the VPA's pods.
  bool applies(const kube::Vpa& vpa) const;
};

}  // namespace plumb::sizing
