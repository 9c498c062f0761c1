#include "cli/replay/text_rows.hpp"

#include <memory>
#include <system_error>

#include <unistd.h>
#include <zlib.h>

#include "kube/base/scanner.hpp"
#include "kube/base/unicode.hpp"

namespace plumb::cli {
namespace {

/// Takes the rest of a cell after its opening quote. False if the quote is not closed.
bool take_quoted(kube::Scanner& input, std::string& cell) {
  for (;; cell += '"') {
    cell += input.take_while([](char c) { return c != '"'; });
    if (!input.skip("\"")) return false;
    if (!input.skip("\"")) return true;
  }
}

/// Also trims no-break spaces, which pasted text often has.
void trim_cell(std::string& cell) {
  constexpr std::string_view no_break = "\u00a0";
  auto kept = kube::trim(cell);
  while (kept.starts_with(no_break)) kept = kube::trim(kept.substr(no_break.size()));
  while (kept.ends_with(no_break)) kept = kube::trim(kept.substr(0, kept.size() - no_break.size()));
  if (kept.size() < cell.size()) cell = std::string{kept};
}

}  // namespace

Result<> read_text(const std::string& path,
                   const std::function<Result<>(std::string_view chunk)>& take) {
  const bool is_input = path == "-";
  const std::string name = is_input ? "standard input" : path;
  const auto last_error = [] { return std::generic_category().message(errno); };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{
      is_input ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose};
  if (!file) return fail("cannot read {}: {}", name, last_error());

  kube::TextDecoder decoder;
  std::vector<char> chunk(std::size_t{64} << 10U);
  for (int size = 1; size > 0;) {
    size = gzread(file.get(), chunk.data(), static_cast<unsigned>(chunk.size()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) return fail("cannot read {}: {}", name, last_error());
    if (status != Z_OK) return fail("cannot read {}: its gzip data is damaged or cut short", name);
    const auto text = decoder.decode({chunk.data(), static_cast<std::size_t>(size)});
    if (text.empty() && size > 0) continue;
    if (const auto taken = take(text); !taken) return fail("{}: {}", name, taken.error().message);
  }
  return {};
}

Split split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  cells.clear();
  const bool by_blanks = separator == blanks;
  const auto ends_cell = [&](char c) { return c == separator || (by_blanks && c == '\t'); };
  kube::Scanner input{by_blanks ? kube::trim(line) : line};
  do {
    auto& cell = cells.emplace_back();
    input.take_while([&](char c) { return c == ' ' || (by_blanks && c == '\t'); });
    const bool is_quoted = input.skip("\"");
    if (is_quoted && !take_quoted(input, cell)) return Split::open_quote;
    const auto bare = input.take_while(std::not_fn(ends_cell));
    if (is_quoted && !kube::trim(bare).empty()) return Split::text_after_quote;
    cell += bare;
    trim_cell(cell);
  } while (by_blanks ? !input.done() : input.skip({&separator, 1}));
  return Split::complete;
}

}  // namespace plumb::cli
