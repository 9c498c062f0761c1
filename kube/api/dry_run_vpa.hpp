#pragma once

#include <string>
#include <vector>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// Marks the dry run. Each webhook of Plumb adds its installation to the value, after a space.
inline constexpr std::string_view answered_by_annotation = "plumb.vpa/answered-by";

/// A VPA with no update mode. Only the webhook fills in the mode, so creating it as a dry run tests
/// whether the API server reaches the webhook in that namespace. With a pod's `labels`, it also
/// tests whether an `objectSelector` matches that pod.
std::string encode_dry_run_vpa(const Name& ns, const StringMap& labels = {});

/// Whether the webhook of that installation has changed it. If that is empty, any webhook counts,
/// including upstream's.
bool dry_run_vpa_was_mutated(std::string_view created, const Name& installation = {});

/// Whether any webhook has added its installation. Upstream's and that of release 0.1.0 add none.
bool dry_run_vpa_names_an_installation(std::string_view created);

}  // namespace plumb::kube
