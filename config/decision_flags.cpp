#include "config/decision_flags.hpp"

namespace plumb {
namespace {

/// It changes no decision, but says where the history is.
constexpr std::string_view storage_flag = "storage";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

Result<Settings> settings_of_run(std::vector<std::string> words, std::span<const std::string> more,
                                 const Host& host) {
  words.insert(words.end(), more.begin(), more.end());
  auto options = parse_options(all_in_one_command, words, host);
  if (!options) return fail(options.error());
  return std::move((*options)->settings);
}

}  // namespace

bool affects_decisions(const flags::FlagDescription& flag) {
  if (flag.group == "Updater") {
    return !is_one_of(flag.name,
                      {"updater-interval", "eviction-rate-limit", "eviction-rate-burst",
                       "use-admission-controller-status", "probe-webhook", "nodes-on-demand"});
  }
  return is_one_of(flag.group, {"Estimation", "Safeguards", "Decreases"}) ||
         is_one_of(flag.name, {"feature-gates", "native-sidecars"});
}

Name encode_decision_flags(const Command& command, const flags::FlagSet& flags,
                           const sizing::FeatureGates& gates) {
  sizing::StatedFlags stated{.is_single_role = !command.is_all_in_one()};
  for (const auto& flag : flags.describe()) {
    const auto& value = flags.given_value(flag.name);
    if (value && (affects_decisions(flag) || flag.name == storage_flag))
      stated.values[flag.name] = *value;
  }
  // It may be given several times. A single role does not know the gates of the other two.
  if (stated.values.erase("feature-gates") > 0 && command.is_all_in_one()) {
    stated.values["feature-gates"] =
        fmt::format("CPUStartupBoost={},InPlace={},PerVPAConfig={}", gates.cpu_startup_boost,
                    gates.in_place, gates.per_vpa_config);
  }
  return stated == sizing::StatedFlags{} ? Name{} : sizing::encode_stated_flags(stated);
}

Result<Settings> settings_with(const sizing::StatedFlags& stated, std::span<const std::string> more,
                               const Host& host) {
  std::vector<std::string> words;
  if (stated.is_single_role) words = {"--oom-floor-duration=0s", "--largest-node=off"};
  for (const auto& flag : flags_of(all_in_one_command)) {
    const auto value = stated.values.find(flag.name);
    if (value != stated.values.end() && (affects_decisions(flag) || flag.name == storage_flag))
      words.push_back(fmt::format("--{}={}", flag.name, value->second));
  }
  auto settings = settings_of_run(std::move(words), more, host);
  if (!settings) return settings_of_run({}, more, host);
  settings->recommender->rules.history.young_pods_only_raise = !stated.is_single_role;
  return settings;
}

}  // namespace plumb
