#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "kube/base/scanner.hpp"
#include "kube/client/read_file.hpp"
#include "tests/unit/results.hpp"

namespace plumb::docs {

/// Relative to the top of the project.
using Path = std::filesystem::path;

inline std::string text_of(const Path& file) {
  return results::must(kube::read_file(PLUMB_SOURCE_DIR / file));
}

/// The files in and below `folder`.
inline std::set<Path> files_in(const Path& folder) {
  std::set<Path> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator{PLUMB_SOURCE_DIR / folder}) {
    if (entry.is_regular_file()) files.insert(entry.path().lexically_relative(PLUMB_SOURCE_DIR));
  }
  return files;
}

/// Each part of `text` that follows `opening`, up to the next of the characters `closing`.
inline std::vector<std::string> parts_after(std::string_view text, std::string_view opening,
                                            std::string_view closing) {
  std::vector<std::string> parts;
  const auto pieces = kube::split(text, opening);
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    parts.emplace_back(pieces[index].substr(0, pieces[index].find_first_of(closing)));
  }
  return parts;
}

/// The trimmed cells of each table row that starts with a name in backticks, from the heading
/// `## HEADING` to the next of that level.
inline std::vector<std::vector<std::string>> table_rows(const Path& page,
                                                        std::string_view heading) {
  std::vector<std::vector<std::string>> rows;
  const auto text = text_of(page);
  for (const auto section : kube::split(text, "\n## ")) {
    if (section.substr(0, section.find('\n')) != heading) continue;
    for (const auto line : kube::split(section, "\n")) {
      if (!line.starts_with("| `")) continue;
      auto& cells = rows.emplace_back();
      for (const auto cell : kube::split(line.substr(1), "|")) cells.emplace_back(kube::trim(cell));
    }
  }
  return rows;
}

}  // namespace plumb::docs
