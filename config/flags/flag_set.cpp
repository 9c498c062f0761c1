#include "config/flags/flag_set.hpp"

#include <stdexcept>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "kube/base/nearest.hpp"
#include "kube/base/text.hpp"

namespace plumb::flags {
namespace {

constexpr std::size_t help_indent = 8;
constexpr std::size_t help_width = 100;

std::string with_dashes(std::string_view name) {
  std::string dashed{name};
  std::ranges::replace(dashed, '_', '-');
  return dashed;
}

}  // namespace

AnyFlag& AnyFlag::secret() {
  description_.is_secret = true;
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

Result<> AnyFlag::take(std::string_view text) {
  given_ = text;
  const auto read = read_(text);
  if (read) return {};
  if (!description_.is_secret) return fail("--{}: {}", description_.name, read.error().message);
  return fail("--{}: not a valid value of the form {}", description_.name, description_.type);
}

Result<> AnyFlag::check_rules() const {
  for (const auto& rule : rules_) {
    if (!given_ || rule.holds()) continue;
    return fail("--{}: must be {}{}", description_.name, rule.requirement,
                description_.is_secret ? "" : fmt::format(", not {:?}", *given_));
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

/// Reads a command line once, from left to right, and sets each flag as it comes. CLI11's parser
/// cannot do this: it disagrees with pflag on `--a=`, `-v=4`, `_` and booleans.
class FlagSet::Parser {
 public:
  Parser(FlagSet& set, std::span<const std::string> words, DashedValue dashed_value)
      : set_(set), rest_(words), dashed_value_(dashed_value) {}

  Result<Parsed> run() && {
    while (!rest_.empty() && !parsed_.help) {
      const std::string_view word = next_word();
      if (word == "--") {
        while (!rest_.empty()) keep_positional(next_word());
      } else if (word == "-" || !word.starts_with('-')) {
        keep_positional(word);
      } else if (auto read = word.starts_with("--") ? read_long(word) : read_letters(word); !read) {
        return fail(read.error());
      }
    }
    if (!parsed_.help && !values_) return fail(values_.error());
    return std::move(parsed_);
  }

 private:
  const std::string& next_word() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  void keep_positional(std::string_view word) {
    parsed_.positionals.emplace_back(word);
    parsed_.preceding_flags.push_back(last_flag_);
  }

  Result<> read_long(std::string_view word) {
    const auto equals = word.find('=');
    const auto name = word.substr(0, equals).substr(2);
    auto* const flag = set_.find(name);
    if (!flag) return name == "help" ? ask_for_help() : unknown(word);
    if (equals != std::string_view::npos) return assign(*flag, word.substr(equals + 1));
    if (dashed_value_ == DashedValue::refuse && !flag->is_boolean() && !rest_.empty() &&
        rest_.front().starts_with("--")) {
      return fail("--{0} has no value; write --{0}=VALUE if the value begins with --",
                  flag->description_.name);
    }
    return assign_without_equals(*flag);
  }

  Result<> read_letters(std::string_view word) {
    for (auto letters = word.substr(1); !letters.empty(); letters.remove_prefix(1)) {
      const auto found = std::ranges::find(
          set_.flags_, letters.front(), [](const auto& one) { return one->description_.letter; });
      if (found == set_.flags_.end())
        return letters.front() == 'h' ? ask_for_help() : unknown(word);
      auto& flag = **found;
      const auto tail = letters.substr(1);
      if (tail.size() > 1 && tail.front() == '=') return assign(flag, tail.substr(1));
      if (!flag.is_boolean())
        return tail.empty() ? assign_without_equals(flag) : assign(flag, tail);
      assign(flag, "true");
    }
    return {};
  }

  Result<> assign_without_equals(AnyFlag& flag) {
    if (flag.is_boolean()) return assign(flag, "true");
    if (rest_.empty()) return fail("--{}: needs a value", flag.description_.name);
    return assign(flag, next_word());
  }

  /// A bad value does not stop the parser, because a later `--help` takes precedence.
  Result<> assign(AnyFlag& flag, std::string_view value) {
    last_flag_ = &flag;
    if (values_) values_ = flag.take(value);
    return {};
  }

  Result<> ask_for_help() {
    parsed_.help = true;
    return {};
  }

  /// The error leaves out the flag's value, which may be a secret.
  Result<> unknown(std::string_view word) const {
    const auto spelled = word.substr(0, word.find('='));
    const auto quoted = fmt::format("{:?}", spelled);
    return fail("unknown flag {}; {}", quoted.substr(1, quoted.size() - 2),
                set_.suggest(spelled).value_or("see --help"));
  }

  FlagSet& set_;
  std::span<const std::string> rest_;
  DashedValue dashed_value_;
  Parsed parsed_;
  /// Holds the error of the first bad value.
  Result<> values_;
  const AnyFlag* last_flag_ = nullptr;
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

Result<FlagSet::Parsed> FlagSet::parse(std::span<const std::string> words,
                                       DashedValue dashed_value) {
  auto parsed = Parser{*this, words, dashed_value}.run();
  if (!parsed || parsed->help) return parsed;
  for (const auto& flag : flags_) {
    if (const auto checked = flag->check_rules(); !checked) return fail(checked.error());
    if (auto notice = flag->notice()) parsed->notices.push_back(std::move(*notice));
  }
  return parsed;
}

std::optional<std::string> FlagSet::given_value(std::string_view name) const {
  const auto* flag = find(name);
  return flag ? flag->given_ : std::nullopt;
}

FlagSet::UnexpectedArgument FlagSet::describe_unexpected(const Parsed& parsed,
                                                         std::size_t position) const {
  const std::string_view word = parsed.positionals.at(position);
  const auto* const before = parsed.preceding_flags.at(position);
  if (before && before->description_.is_secret)
    return {"the word after --" + before->description_.name};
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
        ->description(
            fmt::to_string(fmt::join(kube::wrap(flag.help, help_width - help_indent), "\n")))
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

AnyFlag* FlagSet::find(std::string_view name) const {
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
    if (const auto distance = kube::edit_distance(name, flag->description_.name);
        distance < least) {
      least = distance;
      suggestion = fmt::format("did you mean --{}?", flag->description_.name);
    }
  }
  return suggestion;
}

}  // namespace plumb::flags
