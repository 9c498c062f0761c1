#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "kube/base/name.hpp"
#include "kube/base/time.hpp"
#include "kube/client/kubeconfig.hpp"

namespace plumb::cli {

/// Escapes what a terminal would interpret or hide: control characters, line breaks, direction
/// marks and bytes that are not UTF-8.
std::string printable(std::string_view text);

enum class Style : std::uint8_t { plain, bold, dim, good, warning, bad, accent };

/// The text may be untrusted. `Console` escapes it when it prints it.
struct Span {
  Span(std::string text, Style style = Style::plain) : text(std::move(text)), style(style) {}
  Span(std::string_view text, Style style = Style::plain) : text(text), style(style) {}
  Span(const char* text, Style style = Style::plain) : text(text), style(style) {}
  Span(const Name& name, Style style = Style::plain) : text(name.view()), style(style) {}

  std::string text;
  Style style;
};

using Line = std::vector<Span>;

/// What standard output and standard error support. The default describes a file or a pipe.
struct Terminal {
  bool has_colour = false;
  bool shows_progress = false;
  /// The pipe's reader may write to the terminal at any time, so progress ends when output begins.
  bool is_piped = false;
  std::size_t columns = 100;

  /// Honours `NO_COLOR` and `TERM=dumb`.
  static Terminal of_this_process(const kube::ProcessInfo& process);
};

/// A command's output. One thread at a time may use it.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, Terminal terminal = {})
      : out_(out), err_(err), terminal_(terminal) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { end_progress(); }

  void line(const Line& spans = {});

  /// One line without styles.
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    line({fmt::format(format, std::forward<Args>(args)...)});
  }

  /// Indented, and in ASCII, so that it too is safe on a terminal.
  void json(const nlohmann::ordered_json& document);

  /// Standard output with nothing escaped, for formats that have rules of their own.
  std::ostream& raw();

  /// On standard error: `plumb: MESSAGE`.
  void complain(std::string_view message);
  /// Writes to standard error without a prefix or escaping.
  void show_usage(std::string_view text);

  /// Shows a progress line, on a terminal only. The next output erases it. It is cheap enough to
  /// call for every item of a list.
  void progress(std::string_view doing, std::size_t count = 0);
  /// The same, with a bar that is filled to `share`, from 0 to 1.
  void progress_bar(std::string_view doing, double share);
  void end_progress();

  /// Does nothing unless standard output is a terminal that has styles.
  void clear_screen();

  const Terminal& terminal() const { return terminal_; }

 private:
  std::ostream& out_;
  std::ostream& err_;
  Terminal terminal_;
  /// Empty while no progress is shown.
  std::string doing_;
  Uptime next_progress_;
};

}  // namespace plumb::cli
