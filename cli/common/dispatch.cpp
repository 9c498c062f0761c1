#include "cli/common/dispatch.hpp"

#include <ostream>

#include "kube/base/nearest.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

using Words = std::vector<std::string>;

/// Like kubectl, Plumb accepts flags before the command. The command decides which flags exist, so
/// it must be found before they are parsed.
void move_command_to_front(Words& words) {
  constexpr std::array<std::string_view, 7> valued{"-n",   "--namespace", "-o",          "--output",
                                                   "--as", "--context",   "--kubeconfig"};
  std::size_t at = 0;
  while (at < words.size() && words[at].starts_with('-')) {
    at += std::ranges::count(valued, words[at]) > 0 ? 2U : 1U;
  }
  if (at >= words.size()) return;
  const auto command = words.begin() + static_cast<std::ptrdiff_t>(at);
  std::rotate(words.begin(), command, command + 1);
}

class Dispatcher {
 public:
  Dispatcher(std::string_view program, const CommandTable& table, const Host& host,
             Console& console)
      : program_(program), table_(table), host_(host), console_(console) {}

  Exit run(Words words) {
    move_command_to_front(words);
    if (words.empty()) {
      console_.show_usage(overview());
      return Exit::bad_usage;
    }
    if (words.front() == "version" && words.size() > 1)
      return complain("version takes no flag and no other word", Exit::bad_usage);
    if (words.front() == "help" && words.size() > 2)
      return complain("help takes one command at most", Exit::bad_usage);
    const auto flags_end = std::ranges::find(words, "--");
    if (words.front() == "version" ||
        std::find(words.begin(), flags_end, "--version") != flags_end) {
      return show(fmt::format("plumb {}\n", table_.version));
    }
    if (words.front() == "help") {
      words = words.size() > 1 && words[1] != "help" ? Words{words[1], "--help"} : Words{"--help"};
    }
    const auto& name = words.front();
    const auto rest = std::span{words}.subspan(1);
    if (name == "--help" || name == "-h") return show(overview());
    const auto subcommand = std::ranges::find(table_.subcommands, name, &Subcommand::name);
    if (subcommand != table_.subcommands.end()) return run_tool(*subcommand, rest);
    const auto* const role = std::ranges::find(commands, name, &Command::name);
    if (role != commands.end()) return run_role(*role, rest);
    return refuse_command(name.substr(0, name.find('=')));
  }

 private:
  Exit refuse_command(std::string_view typed) {
    std::vector<std::string_view> names;
    std::ranges::transform(table_.subcommands, std::back_inserter(names), &Subcommand::name);
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    const auto meant = kube::nearest(typed, names);
    const auto advice = meant ? fmt::format("did you mean {} {}?", program_, *meant)
                              : fmt::format("see {} --help", program_);
    return complain(fmt::format("{:?} is not a command; {}", typed, advice), Exit::bad_usage);
  }

  Exit show(std::string_view text) {
    console_.raw() << text;
    return Exit::success;
  }

  Exit complain(std::string_view message, Exit status) {
    console_.complain(message);
    return status;
  }

  Exit run_role(const Command& role, std::span<const std::string> words) {
    const auto options = parse_options(role, words, host_);
    if (!options) return complain(options.error().message, Exit::bad_usage);
    if (!*options) return show(help_for(role));
    return complain(table_.serve(**options).message, Exit::failure);
  }

  Exit run_tool(const Subcommand& subcommand, std::span<const std::string> words) {
    flags::FlagSet flags;
    const auto task = subcommand.make(flags);
    const auto parsed = flags.parse(words);
    if (!parsed) return complain(parsed.error().message, Exit::bad_usage);
    if (parsed->help) return show(help_of(subcommand, flags));
    const auto& given = parsed->positionals;
    if (given.size() < subcommand.arguments.least) {
      return complain(fmt::format("{0} needs {1}; see {2} {0} --help", subcommand.name,
                                  subcommand.arguments.usage, program_),
                      Exit::bad_usage);
    }
    if (given.size() > subcommand.arguments.most) {
      const auto [label, suggestion] =
          flags.describe_unexpected(*parsed, subcommand.arguments.most);
      const auto advice =
          suggestion.value_or(fmt::format("see {} {} --help", program_, subcommand.name));
      return complain(fmt::format("{} has no use for {}; {}", subcommand.name, label, advice),
                      Exit::bad_usage);
    }
    for (const auto& notice : parsed->notices) console_.complain(notice);
    const auto status = task->run({program_, given, flags, host_, console_});
    if (!status) return complain(status.error().message, Exit::failure);
    if (!console_.raw().flush()) return complain("cannot write the output", Exit::failure);
    return *status;
  }

  std::string overview() const {
    auto text = fmt::format(
        "Plumb is a Vertical Pod Autoscaler for Kubernetes.\n\nUsage: {} COMMAND [FLAGS]\n",
        program_);
    const auto list = [&](std::string_view heading, const auto& entries) {
      text += fmt::format("\n{}:\n", heading);
      for (const auto& entry : entries)
        text += fmt::format("  {:<22}{}\n", entry.name, entry.summary);
    };
    list("Commands for people", table_.subcommands);
    list("Commands that run the controller", commands);
    return text + fmt::format(
                      "\n{0} COMMAND --help lists a command's flags, and {0} --version prints the "
                      "version.\n",
                      program_);
  }

  std::string help_of(const Subcommand& subcommand, const flags::FlagSet& flags) const {
    constexpr std::size_t width = 100;
    auto text = fmt::format("{}.\n\n", subcommand.summary);
    if (!subcommand.description.empty()) {
      text += fmt::format("{}\n\n", fmt::join(kube::wrap(subcommand.description, width), "\n"));
    }
    const auto& usage = subcommand.arguments.usage;
    text += fmt::format("Usage: {} {} {}{}[FLAGS]\n\nExamples:", program_, subcommand.name, usage,
                        usage.empty() ? "" : " ");
    for (const auto& example : subcommand.examples) {
      text += fmt::format("\n  # {}\n  {} {}\n", example.purpose, program_, example.words);
    }
    return text + flags.help();
  }

  std::string_view program_;
  const CommandTable& table_;
  const Host& host_;
  Console& console_;
};

}  // namespace

Exit dispatch(std::span<const std::string> words, const CommandTable& table, const Host& host,
              Console& console) {
  const auto path = words.empty() ? std::string_view{} : words.front();
  const auto called = path.substr(path.rfind('/') + 1);
  Words rest{words.begin() + (words.empty() ? 0 : 1), words.end()};
  const auto* const role = std::ranges::find(commands, called, &Command::name);
  if (role != commands.end() && !role->is_all_in_one()) rest.emplace(rest.begin(), called);
  return Dispatcher{called == "kubectl-plumb" ? "kubectl plumb" : "plumb", table, host, console}
      .run(std::move(rest));
}

std::vector<CommandDescription> describe_commands(std::span<const Subcommand> subcommands) {
  std::vector<CommandDescription> described;
  for (const auto& subcommand : subcommands) {
    flags::FlagSet flags;
    const auto task = subcommand.make(flags);
    described.push_back(
        {subcommand.name, subcommand.summary, subcommand.arguments, flags.describe()});
  }
  for (const auto& role : commands) {
    described.push_back({role.name, role.summary, {}, flags_of(role)});
  }
  return described;
}

}  // namespace plumb::cli
