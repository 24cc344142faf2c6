// Completion for fish.
#include "tools/share/Reference.h"

#include <fmt/format.h>

namespace weft::share {

/// A command's flags follow it. After "--", where fish would complete no flag,
/// a command line starts over.
constexpr const char *kFunctions = R"(function __weft_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end
function __weft_launched
    set -l words (commandline -opc)
    set -l separator (contains -i -- -- $words); or return
    contains -- --exec $words; and set -l program; or set -l program weft
    set -e words[1..$separator]
    set -l typed $program (string escape -- $words) (commandline -ct)
    complete -C "$typed"
end
complete -c weft -a '(__weft_launched)'
)";

static std::string quoted(const std::string &text) {
  return '\'' + replaced(replaced(text, "\\", "\\\\"), "'", "\\'") + '\'';
}

static std::string offer(const Candidates &candidates) {
  if (candidates.paths == Paths::Any)
    return " -F";
  if (candidates.paths == Paths::Folders)
    return " -f -a '(__fish_complete_directories)'";
  if (candidates.words.empty())
    return " -f";
  return fmt::format(" -f -a '{}'", fmt::join(candidates.words, " "));
}

/// Each line begins with `start`.
static std::string linesFor(const Command &command, const std::string &start) {
  std::string text =
      start +
      offer(command.arguments.empty() ? Candidates()
                                      : command.arguments.front().candidates) +
      '\n';
  for (const Command &inner : command.commands)
    text += fmt::format("{} -a {} -d {}\n", start, inner.name,
                        quoted(inner.summary));
  for (const Option &flag : command.flags) {
    text += start;
    for (const std::string &name : flag.names)
      text += name.starts_with("--") ? " -l " + name.substr(2)
                                     : " -s " + name.substr(1);
    if (!flag.value.empty())
      text += " -r" + offer(flag.candidates);
    text += " -d " + quoted(flag.help) + '\n';
  }
  return text;
}

std::string fishCompletion(const Command &program) {
  std::string text = "# fish completion for " + program.name + '\n';
  std::string start = "complete -c " + program.name;
  if (program.commands.empty())
    return text + linesFor(program, start);
  text += kFunctions + linesFor(program, start + " -n __weft_is");
  for (const Command &command : program.commands)
    text += linesFor(command,
                     fmt::format("{} -n '__weft_is {}'", start, command.name));
  return text;
}

} // namespace weft::share
