#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "kube/base/name.hpp"
#include "kube/base/time.hpp"
#include "kube/client/kubeconfig.hpp"

namespace plumb::cli {

/// Spells out whatever a terminal would obey or hide: controls (line breaks too), direction marks
/// and bytes that are not UTF-8.
std::string printable(std::string_view text);

enum class Style : std::uint8_t { plain, bold, dim, good, warning, bad, accent };

/// Any text at all: it is made printable on its way out.
struct Span {
  Span(std::string text, Style style = Style::plain) : text(std::move(text)), style(style) {}
  Span(std::string_view text, Style style = Style::plain) : text(text), style(style) {}
  Span(const char* text, Style style = Style::plain) : text(text), style(style) {}
  Span(const Name& name, Style style = Style::plain) : text(name.view()), style(style) {}

  std::string text;
  Style style;
};

using Line = std::vector<Span>;

/// What the two streams lead to. The default is a file or a pipe.
struct Screen {
  bool has_colour = false;
  bool shows_progress = false;
  /// The pipe's reader may write to the terminal at any time, so progress ends when output begins.
  bool is_piped = false;
  std::size_t columns = 100;

  /// Honours `NO_COLOR` and `TERM=dumb`.
  static Screen of_this_process(const kube::ProcessInfo& process);
};

/// A command's output. One thread at a time may use it.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, Screen screen = {})
      : out_(out), err_(err), screen_(screen) {}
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
  /// On standard error, as it is.
  void show_usage(std::string_view text);

  /// Replaces the last such line, on a terminal only, and goes when anything else is written. It
  /// may be called for every item of a list.
  void progress(std::string_view doing, std::size_t count = 0);
  void end_progress();

  const Screen& screen() const { return screen_; }

 private:
  std::ostream& out_;
  std::ostream& err_;
  Screen screen_;
  /// Empty while no progress is shown.
  std::string doing_;
  Uptime next_progress_;
};

}  // namespace plumb::cli
