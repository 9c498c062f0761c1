#include "cli/completion/completion.hpp"

#include <ostream>

#include "cli/common/dispatch.hpp"
#include "cli/completion/cluster_words.hpp"
#include "embedded/plumb_bash.hpp"
#include "embedded/plumb_fish.hpp"
#include "embedded/plumb_zsh.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::cli {
namespace {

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

/// The flag that `word` names, if that takes a value. Otherwise null.
const flags::FlagDescription* valued_flag(std::string_view word,
                                          const CommandDescription& command) {
  const auto found = std::ranges::find_if(command.flags, [&](const flags::FlagDescription& flag) {
    return flag.type != flags::FlagValue<bool>::type &&
           (word == "--" + flag.name || word == std::string{'-', flag.letter});
  });
  return found == command.flags.end() ? nullptr : &*found;
}

/// A command line with each flag apart from its value.
struct TypedLine {
  std::vector<std::string> words;
  std::string begun;
  /// What the shell counts as part of the last word, before `begun`.
  std::string lead;

  /// Bash makes three words of `--flag=value`, and the other shells make one.
  explicit TypedLine(std::span<const std::string> given) {
    for (const auto& word : given) {
      const auto equals = word.starts_with('-') ? word.find('=') : std::string::npos;
      lead = word.substr(0, equals + 1);
      if (!lead.empty()) words.push_back(word.substr(0, equals));
      if (word != "=") words.push_back(word.substr(lead.size()));
    }
    if (given.back() == "=") return;
    begun = std::move(words.back());
    words.pop_back();
  }
};

Completions values_of(const flags::FlagDescription& flag, const TypedLine& line,
                      const Invocation& call) {
  if (flag.name == "namespace" || flag.name == "context") {
    return cluster_words(flag.name == "context" ? ClusterWord::context : ClusterWord::name_space,
                         line.words, line.begun, call);
  }
  Completions words;
  for (const auto& choice : flag.choices) words.emplace(choice, "");
  return words;
}

/// The words that can come next, whatever they start with.
Completions completions_of(const TypedLine& line, const std::vector<CommandDescription>& all,
                           const Invocation& call) {
  const auto& typed = line.words;
  const auto named = std::ranges::find_first_of(typed, all, {}, {}, &CommandDescription::name);
  // The first command has the flags that may stand before any command.
  const auto& command = named == typed.end()
                            ? all.front()
                            : *std::ranges::find(all, *named, &CommandDescription::name);
  if (const auto* const flag = typed.empty() ? nullptr : valued_flag(typed.back(), command))
    return values_of(*flag, line, call);
  Completions words;
  if (named == typed.end()) {
    for (const auto& one : all) words.emplace(one.name, one.summary);
  } else if (line.begun.starts_with('-')) {
    for (const auto& flag : command.flags) words.emplace("--" + flag.name, flag.help);
    words.emplace("--help", "List the flags");
  } else if (command.arguments.usage.find("NAME") != std::string_view::npos) {
    words = cluster_words(ClusterWord::vpa_or_workload, typed, line.begun, call);
  } else if (named + 1 == typed.end()) {
    words = alternatives_in(command.arguments.usage);
  }
  return words;
}

/// A shell inserts the word as it is, and a kubeconfig or a `targetRef` can hold any text.
bool is_safe_to_insert(std::string_view word) {
  return std::ranges::all_of(word, [](char one) {
    return std::isalnum(static_cast<unsigned char>(one)) != 0 ||
           std::string_view{"-_./:@"}.find(one) != std::string_view::npos;
  });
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
      const TypedLine line{words.subspan(1)};
      for (const auto& [word, meaning] : completions_of(line, describe_commands(list_()), call)) {
        if (word.starts_with(line.begun) && is_safe_to_insert(word))
          call.console.raw() << line.lead << word << '\t' << printable(meaning) << '\n';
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
          .summary = "Print a shell's script for completing commands, flags and names",
          .description =
              "The package installs the scripts for all three shells. Each script runs `completion "
              "words -- WORD...` to get the completions of the last word.",
          .arguments = {"bash|fish|zsh", 1, Subcommand::Arguments::unlimited},
          .examples = {{"For bash; source what it prints", "completion bash"},
                       {"For fish", "completion fish | source"}},
          .make = [list](flags::FlagSet&) { return std::make_unique<CompletionTask>(list); }};
}

}  // namespace plumb::cli
