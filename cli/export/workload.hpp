#pragma once

#include "cli/common/hpa_change.hpp"
#include "cli/common/subject.hpp"
#include "cli/export/yaml_text.hpp"
#include "kube/api/object.hpp"

namespace plumb::cli::exporting {

/// What the inventory does not keep of the cluster's objects.
struct LiveObjects {
  struct Template {
    kube::Pod pod;
    /// The Helm release. Empty if nothing names one.
    std::string release;
  };

  std::map<std::pair<Name, kube::ObjectRef>, Template> templates;
  /// Each HPA's `spec.metrics`.
  std::map<kube::ObjectKey, Tree> hpa_metrics;

  void note(const kube::Kind& kind, const kube::Object& object, const kube::Json& json);
};

/// A workload, and the size that belongs in its template.
struct Workload {
  sizing::VpaViewPtr view;
  LiveObjects::Template live;
  /// Only what Plumb controls, of the containers in the template. Not rounded.
  kube::Sizes sizes;
  /// See `is_untried`.
  bool is_untried = false;
  bool is_pinned = false;
  /// Empty unless they were asked for.
  std::vector<HpaChange::Edit> hpa_edits;

  const kube::Kind& kind() const { return *view->template_owner->kind; }
  const kube::ObjectKey& key() const { return view->template_owner->meta.key; }
  /// `Deployment shop/web`
  std::string title() const { return fmt::format("{} {}", kind().name, key()); }
};

/// An error says why the subject has no size to export.
Result<Workload> workload_of(const Subject& subject, const LiveObjects& live, Time now);

}  // namespace plumb::cli::exporting
