#include "cli/convert/old_tool.hpp"

namespace plumb::cli::convert {
namespace {

constexpr auto common_flags = std::to_array<OldTool::Flag>({{"namespace"},
                                                            {"v"},
                                                            {"vmodule"},
                                                            {"logtostderr", true},
                                                            {"alsologtostderr", true},
                                                            {"stderrthreshold"},
                                                            {"log-dir"},
                                                            {"log-backtrace-at"},
                                                            {"kubeconfig"}});

void declare_each(std::span<const OldTool::Flag> all, flags::FlagSet& set, TextByName& values) {
  for (const auto& flag : all) {
    const auto keep = [&values, name = std::string{flag.name}](std::string_view text) {
      values[name] = text;
      return Result<>{};
    };
    const auto type =
        flag.is_boolean ? flags::FlagValue<bool>::type : flags::FlagValue<std::string>::type;
    set.add_custom(flag.name, type, "", "", keep).unlisted();
  }
}

}  // namespace

void declare_flags(const OldTool& tool, flags::FlagSet& set, TextByName& values) {
  declare_each(tool.sizing_flags, set, values);
  declare_each(tool.running_flags, set, values);
}

Result<TextByName> read_flags(const OldTool& tool, std::span<const std::string> words) {
  if (!words.empty() && !words.front().starts_with('-')) words = words.subspan(1);
  std::vector<std::string> spelled;
  for (const auto& word : words) {
    const bool has_one_dash = word.size() > 1 && word[0] == '-' && word[1] >= 'a' && word[1] <= 'z';
    spelled.push_back(has_one_dash ? '-' + word : word);
  }
  flags::FlagSet set;
  TextByName values;
  declare_flags(tool, set, values);
  declare_each(common_flags, set, values);
  const auto parsed = set.parse(spelled);
  if (!parsed) return fail(parsed.error());
  if (parsed->help) return fail("--help is not a setting of {}", tool.name);
  if (!parsed->positionals.empty())
    return fail("{:?} is not a flag of {}", parsed->positionals.front().substr(0, 64), tool.name);
  return values;
}

}  // namespace plumb::cli::convert
