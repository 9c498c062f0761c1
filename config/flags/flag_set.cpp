#include "config/flags/flag_set.hpp"

#include <numeric>
#include <stdexcept>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace plumb::flags {
namespace {

constexpr std::size_t help_indent = 8;
constexpr std::size_t help_width = 100;

std::string with_dashes(std::string_view name) {
  std::string dashed{name};
  std::ranges::replace(dashed, '_', '-');
  return dashed;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    auto diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const auto best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

std::string wrapped(std::string_view text) {
  std::string lines;
  std::size_t column = 0;
  for (const auto word : kube::split(text, " ")) {
    if (column > 0) {
      const bool fits = column + 1 + word.size() <= help_width - help_indent;
      lines += fits ? ' ' : '\n';
      column = fits ? column + 1 : 0;
    }
    lines += word;
    column += word.size();
  }
  return lines;
}

}  // namespace

AnyFlag& AnyFlag::secret() {
  secret_ = true;
  description_.default_text.clear();
  return *this;
}

AnyFlag& AnyFlag::letter(char letter) {
  description_.letter = letter;
  return *this;
}

AnyFlag& AnyFlag::unlisted() {
  is_listed_ = false;
  return *this;
}

Result<> AnyFlag::take(const std::string& text) {
  given_ = text;
  const auto read = read_(text);
  if (read) return {};
  return fail("--{}: {}", description_.name, secret_ ? "not a valid value" : read.error().message);
}

Result<> AnyFlag::check_rules() const {
  for (const auto& rule : rules_) {
    if (!given_ || rule.holds()) continue;
    return fail("--{}: must be {}{}", description_.name, rule.requirement,
                secret_ ? "" : fmt::format(", not {:?}", *given_));
  }
  return {};
}

std::optional<std::string> AnyFlag::notice() const {
  if (why_ignored_.empty() || !given_) return std::nullopt;
  const auto& usual = description_.default_text;
  const bool unchanged = is_boolean()
                             ? FlagValue<bool>::parse(*given_) == FlagValue<bool>::parse(usual)
                             : *given_ == usual;
  if (unchanged) return std::nullopt;
  return fmt::format("--{} has no effect: {}", description_.name, why_ignored_);
}

/// CLI11 and pflag disagree on `--a=`, `-v=4`, `_` and booleans, so each flag is first spelled in
/// the one way that both read alike: its full name, then its value as a word of its own.
class FlagSet::Respelling {
 public:
  Respelling(const FlagSet& set, std::span<const std::string> words) : set_(set), rest_(words) {}

  Result<std::vector<std::string>> run(Parsed& parsed) {
    while (!rest_.empty() && !wants_help_) {
      const std::string_view word = next_word();
      Result<> taken;
      if (word == "--") {
        while (!rest_.empty()) keep_positional(next_word(), parsed);
      } else if (word.starts_with("--")) {
        taken = take_long(word);
      } else if (word.starts_with('-') && word != "-") {
        taken = take_letters(word);
      } else {
        keep_positional(word, parsed);
      }
      if (!taken) return fail(taken.error());
    }
    parsed.help = wants_help_;
    return std::move(plain_);
  }

 private:
  const std::string& next_word() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  void keep_positional(std::string_view word, Parsed& parsed) const {
    parsed.positionals.emplace_back(word);
    parsed.preceding_flags.push_back(last_flag_);
  }

  Result<> take_long(std::string_view word) {
    const auto equals = word.find('=');
    const auto name = word.substr(0, equals).substr(2);
    const auto* flag = set_.find(name);
    if (!flag) return name == "help" ? ask_for_help() : unknown(word);
    if (equals == std::string_view::npos) return emit_bare(*flag);
    return emit(*flag, word.substr(equals + 1));
  }

  Result<> take_letters(std::string_view word) {
    for (auto letters = word.substr(1); !letters.empty(); letters.remove_prefix(1)) {
      const auto flag = std::ranges::find(set_.flags_, letters.front(),
                                          [](const auto& one) { return one->description_.letter; });
      if (flag == set_.flags_.end()) return letters.front() == 'h' ? ask_for_help() : unknown(word);
      const auto tail = letters.substr(1);
      if (tail.size() > 1 && tail.front() == '=') return emit(**flag, tail.substr(1));
      if (!(*flag)->is_boolean()) return tail.empty() ? emit_bare(**flag) : emit(**flag, tail);
      emit_bare(**flag);
    }
    return {};
  }

  Result<> emit_bare(const AnyFlag& flag) {
    if (flag.is_boolean()) return emit(flag, "true");
    if (rest_.empty()) return fail("--{}: needs a value", flag.description_.name);
    return emit(flag, next_word());
  }

  Result<> emit(const AnyFlag& flag, std::string_view value) {
    last_flag_ = &flag;
    plain_.push_back("--" + flag.description_.name);
    plain_.emplace_back(value);
    return {};
  }

  Result<> ask_for_help() {
    wants_help_ = true;
    return {};
  }

  /// Its value may be a secret, and is left out.
  Result<> unknown(std::string_view word) const {
    const auto spelled = word.substr(0, word.find('='));
    const auto quoted = fmt::format("{:?}", spelled);
    return fail("unknown flag {}; {}", quoted.substr(1, quoted.size() - 2),
                set_.suggest(spelled).value_or("see --help"));
  }

  const FlagSet& set_;
  std::span<const std::string> rest_;
  std::vector<std::string> plain_;
  const AnyFlag* last_flag_ = nullptr;
  bool wants_help_ = false;
};

AnyFlag& FlagSet::add_custom(std::string_view name, std::string_view type,
                             std::string_view default_text, std::string_view help,
                             FlagReader read) {
  return keep(
      std::make_unique<AnyFlag>(described(name, type, default_text, help), std::move(read)));
}

void FlagSet::add_ignored(std::string_view name, std::string_view default_text, bool is_boolean,
                          std::string_view why) {
  const auto read = [is_boolean](std::string_view text) -> Result<> {
    if (!is_boolean || FlagValue<bool>::parse(text).has_value()) return {};
    return fail("{:?} is not {}", text, FlagValue<bool>::expected);
  };
  const auto type = is_boolean ? FlagValue<bool>::type : FlagValue<std::string>::type;
  add_custom(name, type, default_text, fmt::format("No effect: {}.", why), read).why_ignored_ = why;
}

Result<FlagSet::Parsed> FlagSet::parse(std::span<const std::string> words) {
  Parsed parsed;
  auto plain = Respelling{*this, words}.run(parsed);
  if (!plain) return fail(plain.error());
  if (parsed.help) return parsed;

  CLI::App app;
  app.set_help_flag();
  for (const auto& flag : flags_) {
    const auto take = [&flag](const std::string& text) {
      if (const auto taken = flag->take(text); !taken) {
        throw std::invalid_argument{taken.error().message};
      }
    };
    app.add_option_function<std::string>("--" + flag->description_.name, take)->trigger_on_parse();
  }
  try {
    app.parse(std::vector(plain->rbegin(), plain->rend()));
  } catch (const std::exception& error) {
    return fail("{}", error.what());
  }

  for (const auto& flag : flags_) {
    if (const auto checked = flag->check_rules(); !checked) return fail(checked.error());
    if (auto notice = flag->notice()) parsed.notices.push_back(std::move(*notice));
  }
  return parsed;
}

bool FlagSet::was_set(std::string_view name) const {
  const auto* flag = find(name);
  return flag && flag->given_.has_value();
}

FlagSet::StrayWord FlagSet::stray_word(const Parsed& parsed, std::size_t position) const {
  const std::string_view word = parsed.positionals.at(position);
  const auto* const before = parsed.preceding_flags.at(position);
  if (before && before->secret_) return {"the word after --" + before->description_.name};
  if (before && before->is_boolean() && FlagValue<bool>::parse(word).has_value()) {
    return {fmt::format("{:?}", word),
            fmt::format("did you mean --{}={}?", before->description_.name, word)};
  }
  const auto spelled = word.substr(0, word.find('=', 1));
  return {fmt::format("{:?}", spelled), suggest(spelled)};
}

std::string FlagSet::help() const {
  CLI::App app;
  app.set_help_flag();
  for (const auto& one : flags_) {
    if (!one->is_listed_) continue;
    const auto& flag = one->description_;
    const auto letter = flag.letter ? fmt::format("-{},", flag.letter) : "";
    const auto usual = flag.default_text.empty() ? "" : " (default " + flag.default_text + ")";
    app.add_option(letter + "--" + flag.name)
        ->description(wrapped(flag.help))
        ->option_text(flag.type + usual)
        ->group(flag.group);
  }
  CLI::Formatter formatter;
  formatter.column_width(help_indent);
  return formatter.make_groups(&app, CLI::AppFormatMode::Normal);
}

std::vector<FlagDescription> FlagSet::describe() const {
  std::vector<FlagDescription> descriptions;
  descriptions.reserve(flags_.size());
  for (const auto& flag : flags_) descriptions.push_back(flag->description_);
  return descriptions;
}

FlagDescription FlagSet::described(std::string_view name, std::string_view type,
                                   std::string_view default_text, std::string_view help) const {
  return {.name = with_dashes(name),
          .type = std::string{type},
          .default_text = std::string{default_text},
          .help = std::string{help},
          .group = group_,
          .letter = name.size() == 1 ? name.front() : '\0'};
}

AnyFlag& FlagSet::keep(std::unique_ptr<AnyFlag> flag) {
  if (const auto& name = flag->description_.name; find(name)) {
    throw std::logic_error{fmt::format("--{} is added twice", name)};
  }
  return *flags_.emplace_back(std::move(flag));
}

const AnyFlag* FlagSet::find(std::string_view name) const {
  const auto found = std::ranges::find(
      flags_, with_dashes(name), [](const auto& flag) -> auto& { return flag->description_.name; });
  return found == flags_.end() ? nullptr : found->get();
}

std::optional<std::string> FlagSet::suggest(std::string_view spelled) const {
  const auto name =
      with_dashes(spelled.substr(std::min(spelled.find_first_not_of('-'), spelled.size())));
  std::optional<std::string> suggestion;
  auto least = std::clamp<std::size_t>(name.size() / 2, 1, 5);
  for (const auto& flag : flags_) {
    if (const auto distance = edit_distance(name, flag->description_.name); distance < least) {
      least = distance;
      suggestion = fmt::format("did you mean --{}?", flag->description_.name);
    }
  }
  return suggestion;
}

}  // namespace plumb::flags
