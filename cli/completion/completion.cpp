#include "cli/completion/completion.hpp"

#include <map>
#include <ostream>

#include "cli/common/dispatch.hpp"
#include "embedded/plumb_bash.hpp"
#include "embedded/plumb_fish.hpp"
#include "embedded/plumb_zsh.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::cli {
namespace {

/// Each word with a line on what it means.
using Completions = std::map<std::string, std::string>;

/// Of `a|b|c`. Any other text has none.
Completions alternatives_in(std::string_view usage) {
  Completions words;
  const auto first = usage.substr(0, usage.find(' '));
  const auto alternatives = kube::split(first, "|");
  if (alternatives.size() < 2) return words;
  for (const auto word : alternatives) {
    if (!word.empty() && word.front() >= 'a' && word.front() <= 'z') words.emplace(word, "");
  }
  return words;
}

/// The values of the flag that `word` names, if it allows only some.
Completions choices_of(std::string_view word, const CommandDescription& command) {
  Completions words;
  for (const auto& flag : command.flags) {
    if (word != "--" + flag.name && word != std::string{'-', flag.letter}) continue;
    for (const auto& choice : flag.choices) words.emplace(choice, "");
  }
  return words;
}

/// The words that can follow `typed` and that start with `begun`.
Completions completions_after(std::span<const std::string> typed, std::string_view begun,
                              const std::vector<CommandDescription>& all) {
  const auto named = std::ranges::find_first_of(typed, all, {}, {}, &CommandDescription::name);
  Completions words;
  if (named == typed.end()) {
    for (const auto& command : all) words.emplace(command.name, command.summary);
  } else if (const auto& command = *std::ranges::find(all, *named, &CommandDescription::name);
             begun.starts_with('-')) {
    for (const auto& flag : command.flags) words.emplace("--" + flag.name, flag.help);
    words.emplace("--help", "List the flags");
  } else if (named + 1 == typed.end()) {
    words = alternatives_in(command.arguments.usage);
  } else {
    words = choices_of(typed.back(), command);
  }
  std::erase_if(words, [&](const auto& word) { return !word.first.starts_with(begun); });
  return words;
}

class CompletionTask final : public Task {
 public:
  explicit CompletionTask(ListSubcommands list) : list_(list) {}

  Result<Exit> run(const Invocation& call) override {
    const std::map<std::string_view, std::string_view> scripts{{"bash", embedded::plumb_bash},
                                                               {"fish", embedded::plumb_fish},
                                                               {"zsh", embedded::plumb_zsh}};
    const auto& words = call.arguments;
    if (words.front() == "words" && words.size() > 1) {
      for (const auto& [word, meaning] : completions_after(
               words.subspan(1, words.size() - 2), words.back(), describe_commands(list_()))) {
        call.console.raw() << word << '\t' << meaning << '\n';
      }
    } else if (const auto script = scripts.find(words.front());
               script != scripts.end() && words.size() == 1) {
      call.console.raw() << script->second;
    } else {
      return call.misused("completion takes one word: bash, fish or zsh");
    }
    return Exit::success;
  }

 private:
  ListSubcommands list_;
};

}  // namespace

Subcommand completion_command(ListSubcommands list) {
  return {.name = "completion",
          .summary = "Print a shell's script for completing commands and flags",
          .description =
              "The package installs the scripts for all three shells. Each script runs `completion "
              "words -- WORD...` to get the completions of the last word.",
          .arguments = {"bash|fish|zsh", 1, Subcommand::Arguments::unlimited},
          .examples = {{"For bash; source what it prints", "completion bash"},
                       {"For fish", "completion fish | source"}},
          .make = [list](flags::FlagSet&) { return std::make_unique<CompletionTask>(list); }};
}

}  // namespace plumb::cli
