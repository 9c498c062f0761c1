#include "cli/common/console.hpp"

#include <array>
#include <ostream>

#include <nlohmann/json.hpp>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::string_view code_of(Style style) {
  constexpr std::array<std::string_view, 7> codes{"0", "1", "2", "32", "33", "1;31", "36"};
  return codes[static_cast<std::size_t>(style)];
}

}  // namespace

std::string printable(std::string_view text) {
  // fmt knows which characters are printable, but it also escapes quotes and backslashes.
  const auto quoted = fmt::format("{:?}", text);
  std::string shown;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] == '\\' && (quoted[at + 1] == '"' || quoted[at + 1] == '\\')) ++at;
    shown += quoted[at];
  }
  return shown;
}

Terminal Terminal::of_this_process(const kube::ProcessInfo& process) {
  const bool is_capable = process.variable("TERM") != "dumb";
  Terminal terminal{
      .has_colour = is_capable && isatty(STDOUT_FILENO) && process.variable("NO_COLOR").empty(),
      .shows_progress = is_capable && isatty(STDERR_FILENO)};
  if (struct stat output{}; fstat(STDOUT_FILENO, &output) == 0)
    terminal.is_piped = S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode);
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.columns = size.ws_col;
  }
  return terminal;
}

void Console::line(const Line& spans) {
  std::string text;
  for (const auto& span : spans) {
    const auto shown = printable(span.text);
    const bool is_styled = terminal_.has_colour && span.style != Style::plain && !shown.empty();
    text += is_styled ? fmt::format("\x1b[{}m{}\x1b[0m", code_of(span.style), shown) : shown;
  }
  text.erase(text.find_last_not_of(' ') + 1);
  raw() << text << '\n';
}

void Console::json(const nlohmann::ordered_json& document) {
  raw() << document.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

std::ostream& Console::raw() {
  end_progress();
  if (terminal_.is_piped) terminal_.shows_progress = false;
  return out_;
}

void Console::clear_screen() {
  if (terminal_.has_colour) raw() << "\x1b[H\x1b[J";
}

void Console::complain(std::string_view message) {
  show_usage(fmt::format("plumb: {}\n", printable(message)));
}

void Console::show_usage(std::string_view text) {
  end_progress();
  out_.flush();
  err_ << text << std::flush;
}

void Console::progress(std::string_view doing, std::size_t count) {
  if (!terminal_.shows_progress) return;
  const auto now = kube::system_clock().uptime();
  if (doing == doing_ && now < next_progress_) return;
  doing_ = doing;
  next_progress_ = now + 100ms;
  const auto text = count == 0 ? doing_ : fmt::format("{} ({})", doing, count);
  out_.flush();
  // A line that wraps could not be erased.
  err_ << fmt::format("{}{:.{}}", erase_line, printable(text), terminal_.columns - 1) << std::flush;
}

void Console::progress_bar(std::string_view doing, double share) {
  constexpr std::size_t width = 30;
  const auto percent = static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * 100);
  progress(fmt::format("{} [{:<{}}] {}%", doing, std::string(percent * width / 100, '#'), width,
                       percent));
}

void Console::end_progress() {
  if (!std::exchange(doing_, {}).empty()) err_ << erase_line << std::flush;
}

}  // namespace plumb::cli
