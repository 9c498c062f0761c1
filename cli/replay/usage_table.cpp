#include "cli/replay/usage_table.hpp"

#include "cli/replay/text_rows.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

constexpr std::array separators{',', ';', '\t', '|', blanks};

bool is_filled(const std::string& cell) { return !cell.empty(); }

/// Makes one cell of `count`, which blanks had cut apart.
void join_cells(std::vector<std::string>& cells, std::size_t first, std::size_t count) {
  const auto joined = std::span{cells}.subspan(first, count);
  cells[first] = fmt::to_string(fmt::join(joined, " "));
  const auto rest = cells.begin() + static_cast<std::ptrdiff_t>(first);
  cells.erase(rest + 1, rest + static_cast<std::ptrdiff_t>(count));
}

/// What kubectl prints instead of a table.
bool is_kubectl_error(std::string_view line) {
  const auto has = [&](std::string_view words) {
    return line.find(words) != std::string_view::npos;
  };
  return has("error: ") || has("Error from server") || has("No resources found") ||
         has("Unable to connect to the server") || has("The connection to the server");
}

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
    if (auto taken = end_line(false); !taken) return taken;
  }
  return {};
}

Result<> UsageTable::finish() {
  if (auto taken = end_line(true); !taken) return taken;
  if (columns_) return {};
  return lines_skipped_ == 0 ? fail("it is empty") : fail(lack_of_header());
}

Error UsageTable::lack_of_header() const {
  if (near_header_) return *near_header_;
  if (!choices_.header.empty())
    return {fmt::format("no line has the {} cells of --header", choices_.header.size())};
  return {
      "line 1: there is no header such as workload,timestamp,cpu_cores,memory_bytes; name the "
      "columns with --header, or choose them with --cpu-column and --memory-column"};
}

Result<> UsageTable::end_line(bool is_last) {
  kube::Scanner input{line_};
  input.skip("\xef\xbb\xbf");
  const auto line = input.rest();
  if (columns_ && !is_last && lines_joined_ < most_lines_of_text &&
      line.find('"') != std::string_view::npos &&
      split_cells(line, separator_, cells_) == Split::open_quote) {
    line_ += '\n';
    ++lines_joined_;
    return {};
  }
  const bool had_header = columns_.has_value();
  auto taken = had_header ? read_line(line) : seek_header(line);
  if (!had_header && columns_ && !choices_.header.empty()) taken = read_line(line);
  if (!taken) return fail("line {}: {}", line_number_, taken.error().message);
  if (!columns_ && lines_skipped_ > most_lines_of_text) return fail(lack_of_header());
  line_.clear();
  line_number_ += 1 + std::exchange(lines_joined_, 0);
  return {};
}

Result<> UsageTable::seek_header(std::string_view line) {
  if (line.find('\0') != std::string_view::npos) {
    return fail("this is not UTF-8 text; save it as CSV in UTF-8");
  }
  if (skip_non_data(line)) return {};
  const auto taken = take_header(line);
  if (taken && *taken) return {};
  if (!taken) near_header_ = {fmt::format("line {}: {}", line_number_, taken.error().message)};
  ++lines_skipped_;
  return {};
}

Result<bool> UsageTable::take_header(std::string_view line) {
  Result<bool> outcome = false;
  for (const char separator : separators) {
    if (split_cells(line, separator, cells_) != Split::complete) continue;
    while (cells_.size() > 1 && cells_.back().empty()) cells_.pop_back();
    if (const auto& given = choices_.header; !given.empty()) {
      if (cells_.size() < given.size()) continue;
      return take_columns(given, separator).map([] { return true; });
    }
    name_leading_time(separator);
    if (!looks_like_header(cells_, choices_.columns)) continue;
    const auto taken = take_columns(cells_, separator);
    if (taken) return true;
    if (outcome) outcome = fail(taken.error());
  }
  return outcome;
}

/// A logger that puts the time before each line does so before the header too.
void UsageTable::name_leading_time(char separator) {
  const auto is_known = [&](const auto& cell) { return is_known_heading(cell, choices_.columns); };
  const auto first_known = std::ranges::find_if(cells_, is_known);
  const auto count = static_cast<std::size_t>(first_known - cells_.begin());
  if (count == 0 || first_known == cells_.end() || (separator != blanks && count > 1)) return;
  if (!times_.read_line(fmt::to_string(fmt::join(cells_.begin(), first_known, " ")))) return;
  join_cells(cells_, 0, count);
  cells_.front() = "timestamp";
}

Result<> UsageTable::take_columns(std::vector<std::string> headings, char separator) {
  auto columns = find_columns(std::move(headings), choices_.columns);
  if (!columns) return fail(columns.error());
  for (auto& value : columns->values) value.spelling.has_decimal_comma = separator == ';';
  columns_ = std::move(*columns);
  separator_ = separator;
  return {};
}

/// True for a line that is neither a header nor a row.
bool UsageTable::skip_non_data(std::string_view line) {
  if (std::ranges::none_of(line, kube::is_alphanumeric)) return true;
  if (is_kubectl_error(line)) {
    ++gaps_;
    return true;
  }
  const bool has_time_column = columns_ && !columns_->time.empty();
  auto time = has_time_column ? std::nullopt : times_.read_line(line);
  if (!time) return columns_ && line.starts_with('#');
  time_above_ = std::move(time);
  return true;
}

Result<> UsageTable::read_line(std::string_view line) {
  readings_.clear();
  const auto split = split_cells(line, separator_, cells_);
  if (split == Split::open_quote) return fail("a quote is not closed");
  if (split == Split::complete && std::ranges::none_of(cells_, is_filled)) return {};
  const auto row = split == Split::complete ? fit_cells().and_then([&] { return read_row(); })
                                            : fail("text follows a closing quote");
  if (row) {
    has_rows_ = true;
    for (const auto& [workload, reading] : readings_) {
      if (auto taken = on_reading_(workload, reading); !taken) return taken;
    }
    return {};
  }
  if (skip_non_data(line)) return {};
  // Logs, and files that have been joined, have many headers.
  if (!choices_.header.empty()) {
    const auto is_known = [&](const auto& cell) {
      return is_known_heading(cell, choices_.columns);
    };
    const auto& values = columns_->values;
    const bool is_header = cells_.size() == columns_->headings.size() &&
                           std::ranges::none_of(cells_[values.front().at], kube::is_digit) &&
                           std::ranges::any_of(cells_, is_known);
    return is_header ? Result<>{} : row;
  }
  if (!has_rows_ && columns_->time.empty() && cells_.size() != columns_->headings.size()) {
    // A title such as "Pod CPU and memory" was mistaken for the header.
    near_header_ = {fmt::format("line {}: {}", line_number_, row.error().message)};
    columns_.reset();
    return seek_header(line);
  }
  const auto header = take_header(line);
  if (!header) return std::ranges::any_of(line, kube::is_digit) ? row : fail(header.error());
  return *header ? Result<>{} : row;
}

Result<> UsageTable::fit_cells() {
  const auto width = columns_->headings.size();
  while (cells_.size() > width && cells_.back().empty()) cells_.pop_back();
  const auto& time = columns_->time;
  const auto spare = cells_.size() > width ? cells_.size() - width : 0;
  if (spare > 0 && !time.empty() && separator_ == blanks)
    join_cells(cells_, time.back(), spare + 1);
  if (spare > 0 && time.empty()) {
    // A logger has put the time before the row, and not before the header.
    const auto lead = std::span{cells_}.first(spare);
    if (auto stated = times_.read_line(fmt::to_string(fmt::join(lead, " ")))) {
      time_above_ = std::move(stated);
      cells_.erase(cells_.begin(), cells_.begin() + static_cast<std::ptrdiff_t>(spare));
    }
  }
  // A short row may have lost any of its cells, not just an ignored one at its end.
  if (cells_.size() == width) return {};
  return fail("it has {} cells and the header has {}", cells_.size(), width);
}

Result<Time> UsageTable::time_of_row() {
  const auto& places = columns_->time;
  if (places.empty()) {
    if (time_above_) return *time_above_;
    return fail(
        "it has no time; name the column with --time-column, or log the output of `date` before "
        "each table");
  }
  const auto& first = cells_[places.front()];
  const auto time =
      places.size() == 1 ? times_.read(first) : times_.read(first + ' ' + cells_[places.back()]);
  if (time) return *time;
  return fail("{}: {}", columns_->headings[places.front()], time.error().message);
}

Result<std::string> UsageTable::name_of_row() {
  const auto& places = columns_->names;
  if (places.empty()) return "workload";
  if (std::ranges::none_of(places, [&](std::size_t at) { return is_filled(cells_[at]); }))
    return fail("{} is empty", columns_->headings[places.back()]);
  std::string name;
  for (const auto at : std::span{places}.first(places.size() - 1))
    name += kube::replace_all(cells_[at], "/", "%2F") + '/';
  name += cells_[places.back()];
  if (!columns_->pod || choices_.columns.needs_pods) return name;

  const auto& pod = cells_[*columns_->pod];
  auto& [present, earlier] = pods_[name];
  if (pod.empty() || pod == present) return name;
  if (earlier.contains(pod)) {
    return fail(
        "the pods {:?} and {:?} of {:?} run side by side; give --by=workload to score them as one "
        "workload, or --name-columns with {} to score each",
        pod, present, name, columns_->headings[*columns_->pod]);
  }
  earlier.insert(std::exchange(present, pod));
  return name;
}

Result<> UsageTable::read_row() {
  const auto& values = columns_->values;
  std::vector<std::optional<Amount>> amounts;
  for (const auto& value : values) {
    auto& amount = amounts.emplace_back();
    if (is_gap(cells_[value.at])) continue;
    const auto used = read_usage(cells_[value.at], value.spelling);
    if (!used) return fail("{}: {}", columns_->headings[value.at], used.error().message);
    amount = *used;
  }
  const auto at = time_of_row();
  if (!at) return fail(at.error());
  Reading reading{*at};
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!amounts[index]) continue;
    reading.used[values[index].spelling.resource] = *amounts[index];
    if (!values[index].series.empty()) readings_.emplace_back(values[index].series, reading);
  }
  if (!values.front().series.empty()) return {};
  if (std::ranges::count(amounts, std::optional<Amount>{}) > 0) {
    ++gaps_;
    return {};
  }
  if (choices_.columns.needs_pods) {
    reading.pod = Name{cells_[*columns_->pod]};
    if (reading.pod.empty()) return fail("{} is empty", columns_->headings[*columns_->pod]);
  }
  return name_of_row().map(
      [&](std::string name) { readings_.emplace_back(std::move(name), reading); });
}

}  // namespace plumb::cli
