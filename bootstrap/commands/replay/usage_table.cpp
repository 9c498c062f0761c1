#include "bootstrap/commands/replay/usage_table.hpp"

#include <memory>
#include <system_error>

#include <unistd.h>
#include <zlib.h>

#include "bootstrap/commands/replay/usage_cells.hpp"

namespace plumb::cli {
namespace {

constexpr std::array<std::string_view, 4> usage_columns{"workload", "timestamp", "cpu_cores",
                                                        "memory_bytes"};

/// `CPU Cores`, `cpuCores` and `cpu_cores` are one heading.
std::string letters_of(std::string_view heading) {
  std::string letters;
  for (const char c : heading) {
    if (kube::is_alphanumeric(c)) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

/// Takes the rest of a cell after its opening quote. False if the quote is not closed.
bool take_quoted(kube::Scanner& input, std::string& cell) {
  for (;; cell += '"') {
    cell += input.take_while([](char c) { return c != '"'; });
    if (!input.skip("\"")) return false;
    if (!input.skip("\"")) return true;
  }
}

bool is_filled(const std::string& cell) { return !cell.empty(); }

}  // namespace

Result<> UsageTable::feed(std::string_view chunk) {
  while (!chunk.empty()) {
    if (std::exchange(follows_return_, false) && chunk.front() == '\n') chunk.remove_prefix(1);
    const auto* const end =
        std::ranges::find_if(chunk, [](char c) { return c == '\n' || c == '\r'; });
    line_.append(chunk.begin(), end);
    if (line_.size() > longest_line) {
      return fail("line {}: it is longer than {} bytes", line_number_, longest_line);
    }
    if (end == chunk.end()) break;
    follows_return_ = *end == '\r';
    chunk = {end + 1, chunk.end()};
    if (auto taken = end_line(); !taken) return taken;
  }
  return {};
}

Result<> UsageTable::finish() {
  if (auto taken = end_line(); !taken) return taken;
  if (columns_) return {};
  return lines_skipped_ == 0 ? fail("it is empty") : fail(lack_of_header());
}

Error UsageTable::lack_of_header() {
  return {
      fmt::format("line 1: there is no header with the columns {}", fmt::join(usage_columns, ","))};
}

Result<> UsageTable::end_line() {
  kube::Scanner input{line_};
  input.skip("\xef\xbb\xbf");
  const auto taken = columns_ ? read_row(input.rest()) : seek_header(input.rest());
  if (!taken) return fail("line {}: {}", line_number_, taken.error().message);
  if (!columns_ && lines_skipped_ > most_lines_before_header) return fail(lack_of_header());
  line_.clear();
  ++line_number_;
  return {};
}

Result<> UsageTable::split(std::string_view line, char separator) {
  cells_.clear();
  kube::Scanner input{line};
  do {
    auto& cell = cells_.emplace_back();
    input.take_while([](char c) { return c == ' '; });
    const bool is_quoted = input.skip("\"");
    if (is_quoted && !take_quoted(input, cell)) return fail("a quote is not closed");
    const auto bare = input.take_while([&](char c) { return c != separator; });
    if (is_quoted && !kube::trim(bare).empty()) return fail("{:?} follows a closing quote", bare);
    cell += bare;
    if (const auto trimmed = kube::trim(cell); trimmed.size() < cell.size()) {
      cell = std::string{trimmed};
    }
  } while (input.skip({&separator, 1}));
  return {};
}

Result<> UsageTable::seek_header(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) {
    return fail("this is not UTF-8 text; save it as CSV in UTF-8");
  }
  for (const char separator : {',', ';', '\t', '|'}) {
    if (split(line, separator) && cells_are_header()) return take_header(separator);
  }
  if (!kube::trim(line).empty()) ++lines_skipped_;
  return {};
}

bool UsageTable::cells_are_header() const {
  const auto is_known = [](const std::string& cell) {
    return std::ranges::count(usage_columns, letters_of(cell), letters_of) > 0;
  };
  return std::ranges::count_if(cells_, is_known) > 1;
}

Result<> UsageTable::take_header(char separator) {
  Columns columns{};
  for (std::size_t at = 0; const auto name : usage_columns) {
    const auto letters = letters_of(name);
    const auto count = std::ranges::count(cells_, letters, letters_of);
    if (count == 0) {
      return fail("the column {} is missing; the header needs {}", name,
                  fmt::join(usage_columns, ","));
    }
    if (count > 1) return fail("there are {} columns named {}", count, name);
    columns[at++] =
        static_cast<std::size_t>(std::ranges::find(cells_, letters, letters_of) - cells_.begin());
  }
  columns_ = columns;
  separator_ = separator;
  while (cells_.back().empty()) cells_.pop_back();
  width_ = cells_.size();
  return {};
}

Result<> UsageTable::read_row(std::string_view line) {
  if (auto whole = split(line, separator_); !whole) return whole;
  if (std::ranges::none_of(cells_, is_filled)) return {};
  while (cells_.size() > width_ && cells_.back().empty()) cells_.pop_back();
  const auto reading = reading_in_cells();
  if (reading) return on_reading_(cells_[columns_->front()], *reading);
  // Files that have been joined have a header each.
  return cells_are_header() ? take_header(separator_) : fail(reading.error());
}

Result<sizing::Reading> UsageTable::reading_in_cells() const {
  // A short row may have lost any of its cells, not just an ignored one at its end.
  if (cells_.size() != width_) {
    return fail("it has {} cells and the header has {}", cells_.size(), width_);
  }
  const auto cell = [&](std::size_t column) -> const auto& { return cells_[(*columns_)[column]]; };
  for (std::size_t column = 0; column < usage_columns.size(); ++column) {
    if (cell(column).empty()) return fail("{} is empty", usage_columns[column]);
  }
  const auto at = read_timestamp(cell(1));
  if (!at) return fail("timestamp: {}", at.error().message);
  sizing::Reading reading{*at};
  for (std::size_t column = 2; const auto resource : all_resources) {
    const auto used = read_usage(resource, cell(column), separator_);
    if (!used) return fail("{}: {}", usage_columns[column], used.error().message);
    reading.used[resource] = *used;
    ++column;
  }
  return reading;
}

Result<> read_usage_file(const std::string& path, const OnReading& on_reading) {
  const bool is_input = path == "-";
  const std::string name = is_input ? "standard input" : path;
  const auto last_error = [] { return std::generic_category().message(errno); };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{
      is_input ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose};
  if (!file) return fail("cannot read {}: {}", name, last_error());

  UsageTable table{on_reading};
  std::vector<char> chunk(UsageTable::longest_line);
  for (int size = 1; size > 0;) {
    size = gzread(file.get(), chunk.data(), static_cast<unsigned>(chunk.size()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) return fail("cannot read {}: {}", name, last_error());
    if (status != Z_OK) return fail("cannot read {}: its gzip data is damaged or cut short", name);
    const auto taken =
        size > 0 ? table.feed({chunk.data(), static_cast<std::size_t>(size)}) : table.finish();
    if (!taken) return fail("{}: {}", name, taken.error().message);
  }
  return {};
}

}  // namespace plumb::cli
