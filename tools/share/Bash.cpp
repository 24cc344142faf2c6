// Completion for bash. It needs none of bash-completion's functions.
#include "tools/share/Reference.h"

#include <fmt/format.h>

namespace weft::share {

/// A command's flags follow it, and after "--" a command line starts over.
constexpr const char *kFindCommand = R"(  local first=1 i
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] && first=$((i + 1))
  done
  if ((first > 1)) && [[ " ${COMP_WORDS[*]} " == *" --exec "* ]]; then
    compopt -o default
    return
  fi
  ((first < COMP_CWORD)) && command=${COMP_WORDS[first]}
)";

constexpr const char *kScript = R"(# bash completion for {program}
{function}() {{
  local word=$2 previous=$3 command= flags= words= paths=
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
{findCommand}  case $command in
{commands}  esac
  [[ $word == -* || -z $words$paths ]] && words=$flags paths=
  case $command:$previous in
{values}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  [[ -z $paths ]] || compopt -o "$paths"
}}
complete -F {function} {program}
)";

/// With the name that `compopt` has for the kind of path.
static std::string assignments(const Candidates &candidates) {
  return fmt::format("words='{}' paths={}", fmt::join(candidates.words, " "),
                     candidates.paths == Paths::Any       ? "default"
                     : candidates.paths == Paths::Folders ? "dirnames"
                                                          : "");
}

std::string bashCompletion(const Command &program) {
  std::string commands, values;
  auto add = [&](const std::string &name, const Command &command) {
    std::vector<std::string> flags;
    for (const Option &flag : command.flags)
      for (const std::string &each : flag.names) {
        flags.push_back(each);
        if (!flag.value.empty())
          values += fmt::format("    {}:{}) {} ;;\n", name, each,
                                assignments(flag.candidates));
      }
    Candidates first;
    if (!command.arguments.empty())
      first = command.arguments.front().candidates;
    for (const Command &inner : command.commands)
      first.words.push_back(inner.name);
    commands += fmt::format("    '{}') {} flags='{}' ;;\n", name,
                            assignments(first), fmt::join(flags, " "));
  };
  add("", program);
  for (const Command &command : program.commands)
    add(command.name, command);
  return fmt::format(
      fmt::runtime(kScript), fmt::arg("program", program.name),
      fmt::arg("function", "_" + replaced(program.name, "-", "_")),
      fmt::arg("findCommand", program.commands.empty() ? "" : kFindCommand),
      fmt::arg("commands", commands), fmt::arg("values", values));
}

} // namespace weft::share
