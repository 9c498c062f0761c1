#include "bootstrap/commands/frame/dispatch.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "bootstrap/commands/frame/controller_flags.hpp"
#include "bootstrap/commands/frame/kubectl_flags.hpp"
#include "bootstrap/commands/tools.hpp"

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
    if (call.flags.was_set("namespace") && call.flags.was_set("all-namespaces")) {
      return fail(cluster_.connect(call.host.surroundings).error());
    }
    call.console.print("{} as {}, margin {}", call.arguments[0], output_,
                       settings->recommender->rules.margin);
    return Exit::success;
  }

 private:
  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::string output_;
};

std::pair<Exit, std::string> dispatched(std::string_view line, std::vector<Tool> tools) {
  std::vector<std::string> words;
  for (const auto word : kube::split(line, " ")) words.emplace_back(word);
  const auto serve = [](const Options& options) {
    return Error{fmt::format("recommends={} updates={}", options.settings.recommender.has_value(),
                             options.settings.updater.has_value())};
  };
  std::ostringstream out;
  Console console{out, out};
  const auto status = dispatch(words, {"1.2.3", std::move(tools), serve}, {}, console);
  return {status, out.str()};
}

TEST(Dispatch, ReadsCommandLinesAsKubectlDoes) {
  const Tool greet{.name = "greet",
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
      {"plumb greet ann -A -n shop", Exit::failure, "-n and -A exclude each other"},
      {"plumb greet", Exit::bad_usage, "greet needs NAME; see plumb greet --help"},
      {"plumb greet ann bob", Exit::bad_usage, R"(no use for "bob")"},
      {"plumb", Exit::bad_usage, "  greet                 Say hello\n"},
      {"plumb -n", Exit::bad_usage, "is not a command"},
      {"plumb --version", Exit::success, "plumb 1.2.3\n"},
      {"plumb help run", Exit::success, "--min-replicas"},
      {"plumb help greet", Exit::success, "  # Greet Ann\n  plumb greet ann\n"},
      {"/bin/kubectl-plumb greet -h", Exit::success, "Usage: kubectl plumb greet NAME [FLAGS]"},
      {"/bin/kubectl-plumb gret", Exit::bad_usage, "see kubectl plumb --help"},
      {"/updater --v=2", Exit::failure, "recommends=false updates=true"},
      {"recommender", Exit::failure, "recommends=true updates=false"},
      {"/admission-controller --help", Exit::success, "--tls-cert-file"},
  };
  for (const auto& [line, status, text] : cases) {
    EXPECT_THAT(dispatched(line, {greet}), testing::Pair(status, testing::HasSubstr(text))) << line;
  }
}

TEST(Dispatch, EveryCommandHasExamplesWhoseFlagsItKnows) {
  for (const auto& tool : all_tools()) {
    EXPECT_FALSE(tool.examples.empty()) << tool.name;
    for (const auto& example : tool.examples) {
      // Flags are read up to `--help`, so an unknown one is still refused.
      const auto words = example.words.substr(
          0, std::min(example.words.find_first_of("|><"), example.words.find(" -- ")));
      const auto [status, text] =
          dispatched(fmt::format("plumb {} --help", kube::trim(words)), all_tools());
      EXPECT_EQ(status, Exit::success) << example.words << ": " << text;
    }
  }
}

TEST(Dispatch, DescribesCommandsAndTheirFlagsAsData) {
  const std::array tools{Tool{.name = "greet", .make = make_task<Greeting>}};
  const auto described = describe_commands(tools);
  ASSERT_EQ(described.size(), 1 + commands.size());
  const auto output = std::ranges::find(described[0].flags, 'o', &flags::FlagDescription::letter);
  EXPECT_THAT(output->choices, testing::ElementsAre("text", "json"));
  EXPECT_TRUE(described[1].is_role);
}

}  // namespace
}  // namespace plumb::cli
