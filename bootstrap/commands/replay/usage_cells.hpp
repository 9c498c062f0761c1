#pragma once

#include "kube/api/resources.hpp"
#include "kube/api/time.hpp"

// The values in a table of usage, as people and spreadsheets write them. None is guessed at.
namespace plumb::cli {

/// Unix seconds or milliseconds, or RFC 3339.
Result<Time> read_timestamp(std::string_view cell);

/// Cores or bytes, with a decimal point or comma and perhaps in groups of digits, or a Kubernetes
/// quantity. `separator` is that of the columns: semicolons imply a decimal comma.
Result<Amount> read_usage(Resource resource, std::string_view cell, char separator);

}  // namespace plumb::cli
