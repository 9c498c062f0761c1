#pragma once

#include "cli/common/subject.hpp"

namespace plumb::cli::exporting {

/// Whether the size is one that Plumb would apply, and not one that pods have had.
bool is_untried(const Subject& subject);

/// What belongs in the template, before rounding. An amount of zero stays as it is.
kube::Sizes sizes_to_export(const Subject& subject, Time now);

}  // namespace plumb::cli::exporting
