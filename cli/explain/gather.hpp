#pragma once

#include "cli/explain/explanation.hpp"
#include "cli/explain/subject.hpp"

namespace plumb::cli::explain {

/// Reads all that concerns the subject's VPA, and nothing outside its namespace.
Result<Evidence> gather(Api& api, Console& console, const Subject& subject, const Name& ns,
                        const sizing::VpaFlags& flags, Time now);

}  // namespace plumb::cli::explain
