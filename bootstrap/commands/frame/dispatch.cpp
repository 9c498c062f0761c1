#include "bootstrap/commands/frame/dispatch.hpp"

#include <ostream>

#include "bootstrap/commands/frame/table.hpp"
#include "kube/api/nearest.hpp"

namespace plumb::cli {
namespace {

using Words = std::vector<std::string>;

/// kubectl takes its flags before the command too.
void bring_command_forward(Words& words) {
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
  Dispatcher(std::string_view program, const Repertoire& repertoire, const Host& host,
             Console& console)
      : program_(program), repertoire_(repertoire), host_(host), console_(console) {}

  Exit run(Words words) {
    bring_command_forward(words);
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
      return show(fmt::format("plumb {}\n", repertoire_.version));
    }
    if (words.front() == "help") {
      words = words.size() > 1 && words[1] != "help" ? Words{words[1], "--help"} : Words{"--help"};
    }
    const auto& name = words.front();
    const auto rest = std::span{words}.subspan(1);
    if (name == "--help" || name == "-h") return show(overview());
    const auto tool = std::ranges::find(repertoire_.tools, name, &Tool::name);
    if (tool != repertoire_.tools.end()) return run_tool(*tool, rest);
    const auto* const role = std::ranges::find(commands, name, &Command::name);
    if (role != commands.end()) return run_role(*role, rest);
    return refuse_command(name.substr(0, name.find('=')));
  }

 private:
  Exit refuse_command(std::string_view typed) {
    std::vector<std::string_view> names;
    std::ranges::transform(repertoire_.tools, std::back_inserter(names), &Tool::name);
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
    return complain(repertoire_.serve(**options).message, Exit::failure);
  }

  Exit run_tool(const Tool& tool, std::span<const std::string> words) {
    flags::FlagSet flags;
    const auto task = tool.make(flags);
    const auto parsed = flags.parse(words);
    if (!parsed) return complain(parsed.error().message, Exit::bad_usage);
    if (parsed->help) return show(help_of(tool, flags));
    const auto& given = parsed->positionals;
    if (given.size() < tool.arguments.least) {
      return complain(fmt::format("{0} needs {1}; see {2} {0} --help", tool.name,
                                  tool.arguments.usage, program_),
                      Exit::bad_usage);
    }
    if (given.size() > tool.arguments.most) {
      const auto [shown, suggestion] = flags.stray_word(*parsed, tool.arguments.most);
      const auto advice = suggestion.value_or(fmt::format("see {} {} --help", program_, tool.name));
      return complain(fmt::format("{} has no use for {}; {}", tool.name, shown, advice),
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
    list("Commands for people", repertoire_.tools);
    list("Commands that run the controller", commands);
    return text + fmt::format(
                      "\n{0} COMMAND --help lists a command's flags, and {0} --version says which "
                      "release this is.\n",
                      program_);
  }

  std::string help_of(const Tool& tool, const flags::FlagSet& flags) const {
    constexpr std::size_t width = 100;
    auto text = fmt::format("{}.\n\n", tool.summary);
    if (!tool.description.empty()) {
      text += fmt::format("{}\n\n", fmt::join(wrap(tool.description, width), "\n"));
    }
    const auto& usage = tool.arguments.usage;
    text += fmt::format("Usage: {} {} {}{}[FLAGS]\n\nExamples:", program_, tool.name, usage,
                        usage.empty() ? "" : " ");
    for (const auto& example : tool.examples) {
      text += fmt::format("\n  # {}\n  {} {}\n", example.purpose, program_, example.words);
    }
    return text + flags.help();
  }

  std::string_view program_;
  const Repertoire& repertoire_;
  const Host& host_;
  Console& console_;
};

}  // namespace

Exit dispatch(std::span<const std::string> words, const Repertoire& repertoire, const Host& host,
              Console& console) {
  const auto path = words.empty() ? std::string_view{} : words.front();
  const auto called = path.substr(path.rfind('/') + 1);
  Words rest{words.begin() + (words.empty() ? 0 : 1), words.end()};
  const auto* const role = std::ranges::find(commands, called, &Command::name);
  if (role != commands.end() && !role->is_all_in_one()) rest.emplace(rest.begin(), called);
  return Dispatcher{called == "kubectl-plumb" ? "kubectl plumb" : "plumb", repertoire, host,
                    console}
      .run(std::move(rest));
}

std::vector<CommandDescription> describe_commands(std::span<const Tool> tools) {
  std::vector<CommandDescription> described;
  for (const auto& tool : tools) {
    flags::FlagSet flags;
    const auto task = tool.make(flags);
    described.push_back({tool.name, tool.summary, tool.arguments, flags.describe()});
  }
  for (const auto& role : commands) {
    described.push_back({role.name, role.summary, {}, flags_of(role)});
  }
  return described;
}

}  // namespace plumb::cli
