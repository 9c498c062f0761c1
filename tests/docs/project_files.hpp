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

}  // namespace plumb::docs
