#include "cli/common/controller_flags.hpp"

#include "sizing/settings/settings_resolver.hpp"

namespace plumb::cli {

ControllerFlags::ControllerFlags(flags::FlagSet& flags) {
  for (const auto& flag : flags_of(all_in_one_command)) {
    if (!affects_decisions(flag)) continue;
    const auto forward = [this, name = flag.name](std::string_view value) {
      words_.push_back(fmt::format("--{}={}", name, value));
      return Result<>{};
    };
    flags.add_custom(flag.name, flag.type, flag.default_text, flag.help, forward).unlisted();
  }
}

Result<Settings> ControllerFlags::settings(const Host& host) const {
  return settings_with({}, words_, host);
}

Result<Settings> ControllerFlags::settings_with_open_gates(
    const flags::FlagSet& flags, const Host& host, const sizing::StatedFlags& stated) const {
  auto found = settings_with(stated, words_, host);
  if (found && !flags.was_set("feature-gates") && !stated.values.contains("feature-gates"))
    found->gates.cpu_startup_boost = found->gates.in_place = found->gates.per_vpa_config = true;
  return found;
}

sizing::VpaViewPtr with_flags(sizing::VpaView view, const sizing::VpaFlags& flags) {
  sizing::SettingsResolver resolver{flags};
  view.vpa = resolver.resolve(view.vpa);
  view.settings = resolver.settings_of(view.key());
  return std::make_shared<const sizing::VpaView>(std::move(view));
}

}  // namespace plumb::cli
