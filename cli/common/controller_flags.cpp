#include "cli/common/controller_flags.hpp"

namespace plumb::cli {
namespace {

const Command& all_in_one() { return *std::ranges::find_if(commands, &Command::is_all_in_one); }

bool affects_decisions(const flags::FlagDescription& flag) {
  const auto is_one_of = [](std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (flag.group == "Updater") {
    return !is_one_of(flag.name,
                      {"updater-interval", "eviction-rate-limit", "eviction-rate-burst",
                       "use-admission-controller-status", "probe-webhook", "nodes-on-demand"});
  }
  return is_one_of(flag.group, {"Estimation", "Safeguards", "Decreases"}) ||
         is_one_of(flag.name, {"feature-gates", "native-sidecars"});
}

}  // namespace

ControllerFlags::ControllerFlags(flags::FlagSet& flags) {
  for (const auto& flag : flags_of(all_in_one())) {
    if (!affects_decisions(flag)) continue;
    const auto forward = [this, name = flag.name](std::string_view value) {
      words_.push_back(fmt::format("--{}={}", name, value));
      return Result<>{};
    };
    flags.add_custom(flag.name, flag.type, flag.default_text, flag.help, forward).unlisted();
  }
}

Result<Settings> ControllerFlags::settings(const Host& host) const {
  auto options = parse_options(all_in_one(), words_, host);
  if (!options) return fail(options.error());
  return std::move((*options)->settings);
}

Result<Settings> ControllerFlags::settings_with_open_gates(const flags::FlagSet& flags,
                                                           const Host& host) const {
  auto found = settings(host);
  if (found && !flags.was_set("feature-gates"))
    found->gates.cpu_startup_boost = found->gates.in_place = found->gates.per_vpa_config = true;
  return found;
}

}  // namespace plumb::cli
