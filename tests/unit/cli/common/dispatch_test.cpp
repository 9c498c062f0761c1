#include "cli/common/dispatch.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "cli/common/controller_flags.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/subcommands.hpp"

namespace plumb::cli {
namespace {

class Greeting final : public Task {
 public:
  explicit Greeting(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one_or_all), controller_(flags) {
    add_output_flag(flags, output_);
  }

  Result<Exit> run(const Invocation& call) override {
    const auto settings = controller_.settings(call.host);
    if (!settings) return call.misused(settings.error().message);
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    call.console.print("{} as {}, margin {}", call.arguments[0], output_,
                       settings->recommender->rules.margin);
    return Exit::success;
  }

 private:
  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::string output_;
};

std::pair<Exit, std::string> dispatched(std::string_view line,
                                        std::vector<Subcommand> subcommands) {
  std::vector<std::string> words;
  for (const auto word : kube::split(line, " ")) words.emplace_back(word);
  const auto serve = [](const Options& options) {
    return Error{fmt::format("recommends={} updates={}", options.settings.recommender.has_value(),
                             options.settings.updater.has_value())};
  };
  std::ostringstream out;
  Console console{out, out};
  const auto status = dispatch(words, {"1.2.3", std::move(subcommands), serve}, {}, console);
  return {status, out.str()};
}

TEST(Dispatch, ReadsCommandLinesAsKubectlDoes) {
  const Subcommand greet{.name = "greet",
                         .summary = "Say hello",
                         .arguments = {"NAME", 1, 1},
                         .examples = {{"Greet Ann", "greet ann"}},
                         .make = make_task<Greeting>};
  const std::vector<std::tuple<std::string, Exit, std::string>> cases{
      {"plumb greet ann", Exit::success, "ann as text, margin 0.15\n"},
      {"plumb greet -ojson -nshop ann", Exit::success, "ann as json"},
      {"plumb -n greet -o json greet ann", Exit::success, "ann as json"},
      {"plumb greet ann --recommendation-margin-fraction 0.3", Exit::success, "margin 0.3"},
      {"plumb greet ann --min-replicas=-1", Exit::bad_usage, "--min-replicas: must be at least 0"},
      {"plumb greet ann --updater-interval=1s", Exit::bad_usage, "unknown flag"},
      {"plumb greet ann -o yaml", Exit::bad_usage, R"(must be one of "text", "json")"},
      {"plumb greet ann -A -n shop", Exit::bad_usage, "-n and -A exclude each other"},
      {"plumb greet ann -n shop/web", Exit::bad_usage, R"("shop/web" is not a namespace's name)"},
      {"plumb greet -- --version", Exit::success, "--version as text"},
      {"plumb greet", Exit::bad_usage, "greet needs NAME; see plumb greet --help"},
      {"plumb greet ann bob", Exit::bad_usage, R"(no use for "bob")"},
      {"plumb greet ann -A false", Exit::bad_usage, "did you mean --all-namespaces=false?"},
      {"plumb greet ann output=json", Exit::bad_usage, "did you mean --output?"},
      {"plumb run dry-run", Exit::bad_usage, "did you mean --dry-run?"},
      {"plumb version short", Exit::bad_usage, "no other word"},
      {"plumb help greet run", Exit::bad_usage, "one command at most"},
      {"plumb", Exit::bad_usage, "  greet                 Say hello\n"},
      {"plumb -n", Exit::bad_usage, "is not a command"},
      {"plumb --version", Exit::success, "plumb 1.2.3\n"},
      {"plumb help run", Exit::success, "--min-replicas"},
      {"plumb help greet", Exit::success, "  # Greet Ann\n  plumb greet ann\n"},
      {"/bin/kubectl-plumb greet -h", Exit::success, "Usage: kubectl plumb greet NAME [FLAGS]"},
      {"/bin/kubectl-plumb gret", Exit::bad_usage, "did you mean kubectl plumb greet?"},
      {"/bin/kubectl-plumb wave", Exit::bad_usage, "see kubectl plumb --help"},
      {"/updater --v=2", Exit::failure, "recommends=false updates=true"},
      {"recommender", Exit::failure, "recommends=true updates=false"},
      {"/admission-controller --help", Exit::success, "--tls-cert-file"},
  };
  for (const auto& [line, status, text] : cases) {
    EXPECT_THAT(dispatched(line, {greet}), testing::Pair(status, testing::HasSubstr(text))) << line;
  }
}

TEST(Dispatch, EveryCommandHasExamplesWhoseFlagsItKnows) {
  for (const auto& subcommand : all_subcommands()) {
    EXPECT_FALSE(subcommand.examples.empty()) << subcommand.name;
    for (const auto& example : subcommand.examples) {
      // Flags are read up to `--help`, so an unknown one is still refused.
      const auto words = example.words.substr(
          0, std::min(example.words.find_first_of("|><"), example.words.find(" -- ")));
      const auto [status, text] =
          dispatched(fmt::format("plumb {} --help", kube::trim(words)), all_subcommands());
      EXPECT_EQ(status, Exit::success) << example.words << ": " << text;
    }
  }
}

TEST(Completion, OffersCommandsFlagsAndTheValuesThatAFlagAllows) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"re", "recommender replay report resume"},
      {"report --output=h", "--output=html"},
      {"report --output = h", "html"},
      {"-n shop report --a", "--all-namespaces --as"},
      {"updater --min-rep", "--min-replicas"},
      {"report -o h", "html"},
      {"replay --by w", "workload"},
      {"trace --output p", "perfetto"},
      {"report -n h", ""},
      {"completion z", "zsh"},
      {"--version", ""}};
  for (const auto& [typed, expected] : cases) {
    const auto printed = dispatched("plumb completion words -- " + typed, all_subcommands()).second;
    std::vector<std::string_view> words;
    for (const auto line : kube::split(printed, "\n")) {
      if (!line.empty()) words.push_back(line.substr(0, line.find('\t')));
    }
    EXPECT_EQ(fmt::to_string(fmt::join(words, " ")), expected) << typed;
  }
}

}  // namespace
}  // namespace plumb::cli
