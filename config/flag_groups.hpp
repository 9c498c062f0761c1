#pragma once

#include <memory>

#include "config/flags/flag_set.hpp"
#include "config/options.hpp"

namespace plumb {

/// Headings in the help. A dry run ignores the flags under a heading that starts with one of these.
inline constexpr std::string_view election_heading = "Leader election";
inline constexpr std::string_view webhook_heading = "Webhook";

/// A group of related flags, with the variables that they set.
class FlagGroup {
 public:
  virtual ~FlagGroup() = default;

  /// After parsing: checks the flags against each other and stores what they mean. Groups are
  /// applied in the order in which they were declared.
  virtual Result<> apply(const flags::FlagSet& flags, const Host& host, Options& options) = 0;
};

using FlagGroupPtr = std::unique_ptr<FlagGroup>;

FlagGroupPtr declare_common_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_recommender_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_history_flags(flags::FlagSet& flags, const Command& command);
/// Its first flag continues the heading of `declare_history_flags`.
FlagGroupPtr declare_prometheus_flags(flags::FlagSet& flags);
FlagGroupPtr declare_policy_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_updater_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_decrease_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_webhook_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_status_lease_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_election_flags(flags::FlagSet& flags, const Command& command);
FlagGroupPtr declare_tracing_flags(flags::FlagSet& flags);
void declare_ignored_flags(flags::FlagSet& flags);

/// The upper limit for every interval, threshold and half-life, so that their sums cannot overflow.
inline constexpr Duration longest_flag_duration = 24h * 365;

/// The default of --checkpoints-retention, except in a recommender that runs as upstream's does.
inline constexpr Duration usual_checkpoint_retention = 24h;

inline void add_duration(flags::FlagSet& flags, std::string_view name, Duration& variable,
                         Duration minimum, std::string_view help) {
  flags.add(name, variable, help).at_least(minimum).at_most(longest_flag_duration);
}

}  // namespace plumb
