// Keeps the reference pages true. With PLUMB_REWRITE_DOCS set, it rewrites the table of flags.

#include <cstdlib>
#include <fstream>
#include <set>

#include <gmock/gmock.h>

#include "config/options.hpp"
#include "kube/client/read_file.hpp"

namespace plumb {
namespace {

std::string project_file(const std::string& path) {
  return kube::read_file(PLUMB_SOURCE_DIR "/" + path).value();
}

std::string as_code(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

/// `plumb run` has every flag. The row says which single roles have it too, and their defaults.
std::string flag_row(const flags::FlagDescription& flag) {
  std::vector<char> roles;
  std::string defaults = as_code(flag.default_text);
  for (const auto& command : std::span{commands}.subspan(1)) {
    const auto theirs = flags_of(command);
    const auto same = std::ranges::find(theirs, flag.name, &flags::FlagDescription::name);
    if (same == theirs.end()) continue;
    roles.push_back(static_cast<char>(command.name.front() - 'a' + 'A'));
    if (same->default_text == flag.default_text) continue;
    defaults += fmt::format("{}{}: {}", defaults.empty() ? "" : "; ", roles.back(),
                            as_code(same->default_text));
  }
  return fmt::format("| `--{}` | {} | {} | {} |\n", flag.name, fmt::join(roles, " "), defaults,
                     flag.help);
}

std::string flag_tables() {
  std::string tables;
  std::string group;
  for (const auto& flag : flags_of(commands.front())) {
    if (std::exchange(group, flag.group) != flag.group) {
      tables += fmt::format(
          "\n## {}\n\n| Flag | Also in | Default | Meaning |\n|---|---|---|---|\n", group);
    }
    tables += flag_row(flag);
  }
  return tables;
}

/// What follows each `opening`, up to `closing`.
std::set<std::string> enclosed_in(std::string_view text, std::string_view opening, char closing) {
  std::set<std::string> found;
  const auto pieces = kube::split(text, opening);
  for (const auto piece : std::span{pieces}.subspan(1))
    found.emplace(piece.substr(0, piece.find(closing)));
  return found;
}

TEST(ReferencePages, ListEveryFlagAsItIsDeclared) {
  const auto page = project_file("docs/reference/flags.md");
  const auto wanted = page.substr(0, page.find("\n## ")) + flag_tables();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  if (std::getenv("PLUMB_REWRITE_DOCS"))
    std::ofstream{PLUMB_SOURCE_DIR "/docs/reference/flags.md"} << wanted;
  EXPECT_EQ(project_file("docs/reference/flags.md"), wanted);
}

TEST(ReferencePages, ListTheFlagsThatHelpShows) {
  const auto documented = enclosed_in(project_file("docs/reference/flags.md"), "\n| `--", '`');
  for (const auto& name : documented)
    EXPECT_THAT(help_for(commands.front()), testing::HasSubstr("--" + name));
  for (const auto& command : commands) {
    for (const auto& flag : flags_of(command))
      EXPECT_TRUE(documented.contains(flag.name)) << flag.name;
  }
}

TEST(ReferencePages, ListEveryMetric) {
  EXPECT_EQ(enclosed_in(project_file("docs/reference/metrics.md"), "\n| `", '`'),
            enclosed_in(project_file("actors/telemetry/metric_catalog.hpp"), "{\"", '"'));
}

}  // namespace
}  // namespace plumb
