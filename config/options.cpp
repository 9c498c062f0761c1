#include "config/options.hpp"

#include "config/flag_groups.hpp"

namespace plumb {
namespace {

std::vector<FlagGroupPtr> declare_flags(flags::FlagSet& flags, const Command& command) {
  std::vector<FlagGroupPtr> groups;
  groups.push_back(declare_common_flags(flags, command));
  if (command.recommends) {
    groups.push_back(declare_recommender_flags(flags, command));
    groups.push_back(declare_history_flags(flags, command));
  }
  if (command.updates) groups.push_back(declare_updater_flags(flags, command));
  if (command.admits) groups.push_back(declare_webhook_flags(flags, command));
  groups.push_back(declare_status_lease_flags(flags, command));
  if (!command.lease.empty()) groups.push_back(declare_election_flags(flags, command));
  groups.push_back(declare_tracing_flags(flags));
  declare_ignored_flags(flags);
  return groups;
}

/// Go would take `--dry-run` for the value of a flag whose own value, an empty variable, is
/// missing.
Result<> check_for_missing_values(const flags::FlagSet& flags, std::span<const std::string> words) {
  const auto known = flags.describe();
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    if (!words[at].starts_with("--") || !words[at + 1].starts_with("--")) continue;
    auto name = words[at].substr(2);
    std::ranges::replace(name, '_', '-');
    const auto flag = std::ranges::find(known, name, &flags::FlagDescription::name);
    if (flag != known.end() && flag->type != flags::FlagValue<bool>::type) {
      return fail("--{0} has no value; write --{0}=VALUE if that begins with --", name);
    }
  }
  return {};
}

}  // namespace

std::string environment_variable(const Host& host, const std::string& name) {
  const auto found = host.surroundings.environment.find(name);
  return found == host.surroundings.environment.end() ? "" : found->second;
}

Result<std::optional<Options>> parse_options(const Command& command,
                                             std::span<const std::string> words, const Host& host) {
  flags::FlagSet flags;
  const auto groups = declare_flags(flags, command);
  if (auto whole = check_for_missing_values(flags, words); !whole) return fail(whole.error());
  auto parsed = flags.parse(words);
  if (!parsed) return fail(parsed.error());
  if (parsed->help) return std::nullopt;

  Options options{.notices = std::move(parsed->notices)};
  for (std::size_t at = 0; at < parsed->positionals.size(); ++at) {
    const auto [shown, suggestion] = flags.stray_word(*parsed, at);
    options.mistakes.push_back(
        {fmt::format("{} belongs to no flag{}", shown, suggestion ? "; " + *suggestion : ""),
         "it is ignored"});
  }
  for (const auto& group : groups) {
    if (auto applied = group->apply(flags, host, options); !applied) return fail(applied.error());
  }
  for (const auto& [problem, outcome] : options.mistakes) {
    if (command.is_all_in_one()) return fail("{}", problem);
    options.notices.push_back(fmt::format("{} ({})", problem, outcome));
  }
  if (options.settings.is_dry_run) {
    options.settings.election.reset();
    options.settings.webhook.reset();
    options.webhook.reset();
    options.settings.updater->checks_webhook = false;
  }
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
