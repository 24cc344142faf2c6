// Completion for zsh.
#include "tools/share/Reference.h"

#include <fmt/format.h>

namespace weft::share {

/// A command's flags follow it, and after "--" a command line starts over.
constexpr const char *kDispatch = R"(local separator=${{words[(i)--]}}
if ((separator < CURRENT)); then
  local program=${{words[(I)--exec]}}
  shift $((separator - 1)) words
  ((CURRENT -= separator - 1))
  if ((program)); then
    shift words
    ((CURRENT--))
    _normal
    return
  fi
fi
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  local -a commands=(
{summaries}  )
  _describe command commands
elif ((CURRENT == 2)); then
  {own}
else
  shift words
  ((CURRENT--))
  case $words[1] in
{cases}  esac
fi
)";

static std::string quoted(const std::string &text) {
  return '\'' + replaced(text, "'", "'\\''") + '\'';
}

/// Colons and brackets part the fields of a specification.
static std::string field(std::string text) {
  for (std::string special : {":", "[", "]"})
    text = replaced(text, special, '\\' + special);
  return text;
}

static std::string valueOf(const Option &option) {
  const auto &[words, paths] = option.candidates;
  return fmt::format(":{}:{}", field(option.value),
                     paths == Paths::Any       ? "_files"
                     : paths == Paths::Folders ? "_files -/"
                     : words.empty()
                         ? " "
                         : fmt::format("({})", fmt::join(words, " ")));
}

static std::string argumentsOf(const Command &command) {
  std::vector<std::string> words = {"_arguments"};
  for (const Option &flag : command.flags)
    for (const std::string &name : flag.names) {
      bool takesValue = !flag.value.empty();
      words.push_back(quoted(
          fmt::format("{}{}{}[{}]{}", flag.repeats ? "*" : "", name,
                      takesValue && name.starts_with("--") ? "=" : "",
                      field(flag.help), takesValue ? valueOf(flag) : "")));
    }
  for (const Option &argument : command.arguments)
    words.push_back(quoted(valueOf(argument)));
  return fmt::to_string(fmt::join(words, " \\\n      "));
}

std::string zshCompletion(const Command &program) {
  std::string head = "#compdef " + program.name + '\n';
  if (program.commands.empty())
    return head + argumentsOf(program) + '\n';
  std::string summaries, cases;
  for (const Command &command : program.commands) {
    summaries += "    " + quoted(command.name + ':' + command.summary) + '\n';
    cases += fmt::format("    {}) {} ;;\n", command.name, argumentsOf(command));
  }
  return head + fmt::format(fmt::runtime(kDispatch),
                            fmt::arg("summaries", summaries),
                            fmt::arg("own", argumentsOf(program)),
                            fmt::arg("cases", cases));
}

} // namespace weft::share
