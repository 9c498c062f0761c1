#pragma once

#include <map>

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

/// Each word with a line on what it means.
using Completions = std::map<std::string, std::string>;

enum class ClusterWord : std::uint8_t { context, name_space, vpa_or_workload };

/// Asks the cluster that the flags in `typed` choose. Any error gives no words. If `begun` has a
/// kind, as in `deploy/w`, the words are the objects of that kind.
Completions cluster_words(ClusterWord wanted, std::span<const std::string> typed,
                          std::string_view begun, const Invocation& call);

}  // namespace plumb::cli
