#include "config/options.hpp"

#include "config/decision_flags.hpp"
#include "config/flag_groups.hpp"

namespace plumb {
namespace {

std::vector<FlagGroupPtr> declare_flags(flags::FlagSet& flags, const Command& command) {
  std::vector<FlagGroupPtr> groups;
  groups.push_back(declare_common_flags(flags, command));
  if (command.recommends) {
    groups.push_back(declare_recommender_flags(flags, command));
    groups.push_back(declare_history_flags(flags, command));
    groups.push_back(declare_prometheus_flags(flags));
    groups.push_back(declare_policy_flags(flags, command));
  }
  if (command.updates) groups.push_back(declare_updater_flags(flags, command));
  groups.push_back(declare_decrease_flags(flags, command));
  if (command.admits) groups.push_back(declare_webhook_flags(flags, command));
  groups.push_back(declare_status_lease_flags(flags, command));
  if (!command.lease.empty()) groups.push_back(declare_election_flags(flags, command));
  groups.push_back(declare_tracing_flags(flags));
  declare_ignored_flags(flags);
  return groups;
}

bool dry_run_ignores(const flags::FlagDescription& flag) {
  // The updater reads this one too.
  if (flag.name == "max-allowed-cpu-boost") return false;
  return flag.group.starts_with(webhook_heading) || flag.group == election_heading ||
         flag.name == "use-admission-controller-status" || flag.name == "probe-webhook" ||
         flag.name == "sizing-policies";
}

/// A dry run holds no Lease, serves no webhook, and assumes that a webhook works.
void apply_dry_run(const flags::FlagSet& flags, Options& options) {
  options.settings.election.reset();
  options.settings.applies_policies = false;
  options.settings.webhook.reset();
  options.webhook.reset();
  options.settings.updater->needs_webhook_lease = false;
  options.settings.updater->checks_webhook = false;
  for (const auto& flag : flags.describe()) {
    if (dry_run_ignores(flag) && flags.was_set(flag.name))
      options.notices.push_back(fmt::format("--{} has no effect in a dry run", flag.name));
  }
}

}  // namespace

Result<std::optional<Options>> parse_options(const Command& command,
                                             std::span<const std::string> words, const Host& host) {
  flags::FlagSet flags;
  const auto groups = declare_flags(flags, command);
  auto parsed = flags.parse(words, flags::FlagSet::DashedValue::refuse);
  if (!parsed) return fail(parsed.error());
  if (parsed->help) return std::nullopt;

  Options options{.notices = std::move(parsed->notices)};
  for (std::size_t at = 0; at < parsed->positionals.size(); ++at) {
    const auto [label, suggestion] = flags.describe_unexpected(*parsed, at);
    options.usage_problems.push_back(
        {fmt::format("{} belongs to no flag{}", label, suggestion ? "; " + *suggestion : ""),
         "it is ignored"});
  }
  for (const auto& group : groups) {
    if (auto applied = group->apply(flags, host, options); !applied) return fail(applied.error());
  }
  for (const auto& [problem, outcome] : options.usage_problems) {
    if (command.is_all_in_one()) return fail("{}", problem);
    options.notices.push_back(fmt::format("{} ({})", problem, outcome));
  }
  if (auto& recommender = options.settings.recommender)
    recommender->rules.stated_flags = encode_decision_flags(command, flags, options.settings.gates);
  if (options.settings.is_dry_run) apply_dry_run(flags, options);
  return options;
}

std::vector<flags::FlagDescription> flags_of(const Command& command) {
  flags::FlagSet flags;
  const auto groups = declare_flags(flags, command);
  return flags.describe();
}

std::string help_for(const Command& command) {
  flags::FlagSet flags;
  const auto groups = declare_flags(flags, command);
  return fmt::format("{}.\n\nUsage: plumb {} [FLAGS]\n{}", command.summary, command.name,
                     flags.help());
}

}  // namespace plumb
