#include <gmock/gmock.h>

#include "kube/base/text.hpp"
#include "tests/docs/project_files.hpp"

namespace plumb::docs {
namespace {

std::set<Path> all_pages() {
  std::set<Path> pages{"README.md", "ARCHITECTURE.md", "CHANGELOG.md"};
  for (const auto* folder : {"docs", "tests"}) pages.merge(files_in(folder));
  std::erase_if(pages, [](const Path& file) { return file.extension() != ".md"; });
  return pages;
}

/// The page without its code blocks.
std::string prose_of(const Path& page) {
  const auto text = text_of(page);
  const auto parts = kube::split(text, "```");
  std::string prose = "\n";
  for (std::size_t index = 0; index < parts.size(); index += 2) prose += parts[index];
  return prose;
}

/// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const Path& page) {
  std::set<std::string> anchors;
  for (const auto& heading : parts_after(prose_of(page), "\n#", "\n")) {
    std::string anchor;
    for (const char c : kube::lower_case(heading.substr(heading.find(' ') + 1))) {
      if (kube::is_alphanumeric(c) || c == '-' || c == '_') {
        anchor += c;
      } else if (c == ' ') {
        anchor += '-';
      }
    }
    anchors.insert(anchor);
  }
  return anchors;
}

struct Link {
  Path file;
  std::string anchor;
};

/// Without those that leave the project.
std::vector<Link> links_in(const Path& page) {
  std::vector<Link> links;
  for (const auto& target : parts_after(prose_of(page), "](", ")")) {
    if (target.starts_with("https://")) continue;
    const auto parts = kube::split(target, "#");
    links.push_back(
        {parts.at(0).empty() ? page : (page.parent_path() / parts[0]).lexically_normal(),
         std::string{parts.size() > 1 ? parts[1] : ""}});
  }
  return links;
}

bool is_in_project(const Path& file) { return std::filesystem::exists(PLUMB_SOURCE_DIR / file); }

TEST(Links, LeadToFilesAndHeadingsThatExist) {
  for (const auto& page : all_pages()) {
    for (const auto& [file, anchor] : links_in(page)) {
      if (!is_in_project(file)) {
        ADD_FAILURE() << page << " links to the missing " << file;
      } else if (!anchor.empty()) {
        EXPECT_TRUE(anchors_of(file).contains(anchor)) << page << ": " << file << " #" << anchor;
      }
    }
  }
}

TEST(Links, OfTheIndexLeadToEveryPage) {
  auto unlisted = files_in("docs");
  std::erase_if(unlisted, [](const Path& file) { return file.extension() != ".md"; });
  for (const auto& link : links_in("docs/README.md")) unlisted.erase(link.file);
  EXPECT_THAT(unlisted, testing::ElementsAre("docs/README.md"));
}

TEST(Links, InCodeAndInTheChartNamePagesThatExist) {
  for (const auto* folder : {"kube", "sizing", "config", "messages", "actors", "cli", "bootstrap",
                             "deploy", "scripts", "tests/demo", "tests/unit"}) {
    for (const auto& file : files_in(folder)) {
      for (const auto& rest : parts_after(text_of(file), "docs/", " \n")) {
        const auto end = rest.find(".md");
        if (end == std::string::npos) continue;
        EXPECT_TRUE(is_in_project("docs/" + rest.substr(0, end) + ".md")) << file << ": " << rest;
      }
    }
  }
}

TEST(TheTutorial, IsNamedByTheReadmeAndTheNotesOfTheChart) {
  for (const auto* file : {"README.md", "deploy/helm/plumb/templates/NOTES.txt"}) {
    EXPECT_THAT(text_of(file), testing::HasSubstr("docs/getting-started/first-vpa.md")) << file;
  }
}

}  // namespace
}  // namespace plumb::docs
