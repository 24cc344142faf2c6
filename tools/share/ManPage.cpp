// A man page, in the macros of man(7).
#include "tools/share/Reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace weft::share {

/// So that a command that is copied from the page has ASCII's own characters.
static std::string escaped(std::string text) {
  for (auto [from, to] : {std::pair{"\\", "\\e"},
                          {"-", "\\-"},
                          {"'", "\\(aq"},
                          {"`", "\\(ga"},
                          {"~", "\\(ti"}})
    text = replaced(text, from, to);
  return text.starts_with('.') ? "\\&" + text : text;
}

static std::string capitals(std::string text) {
  for (char &letter : text)
    letter = static_cast<char>(std::toupper(letter));
  return text;
}

static std::string entryOf(const Option &option) {
  std::string head;
  if (!option.names.empty())
    head = fmt::format("\\fB{}\\fR{}",
                       escaped(fmt::to_string(fmt::join(option.names, ", "))),
                       option.value.empty() ? "" : " ");
  if (!option.value.empty())
    head += fmt::format("\\fI{}\\fR", escaped(option.value));
  return fmt::format(".TP\n{}\n{}\n", head, escaped(option.help));
}

/// Group by group, as help has them.
static std::string optionsOf(const Command &command) {
  std::string text;
  for (const Option &argument : command.arguments)
    text += entryOf(argument);
  std::vector<std::string> groups;
  for (const Option &flag : command.flags)
    if (std::ranges::count(groups, flag.group) == 0)
      groups.push_back(flag.group);
  for (const std::string &group : groups) {
    if (group != groups.front())
      text += fmt::format(".PP\n{}:\n", escaped(group));
    for (const Option &flag : command.flags)
      if (flag.group == group)
        text += entryOf(flag);
  }
  return text;
}

/// A footer has prose, and titles such as "Example:" above indented lines that
/// are kept as they are. With `hasSections`, each title begins a section.
static std::string footerOf(const Command &command, bool hasSections) {
  std::string text;
  std::istringstream lines(command.footer);
  bool isKept = false, isNewParagraph = true;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ") != isKept) {
      isKept = !isKept;
      text += isKept ? ".EX\n" : ".EE\n";
    }
    if (isKept)
      text += escaped(hasSections ? line.substr(2) : line) + '\n';
    else if (hasSections && line.ends_with(':'))
      text += ".SH " + capitals(line.substr(0, line.size() - 1)) + '\n';
    else if (!line.empty())
      text += (isNewParagraph ? ".PP\n" : "") + escaped(line) + '\n';
    isNewParagraph = line.empty();
  }
  return isKept ? text + ".EE\n" : text;
}

std::string manPage(const Command &program, const std::string &seeAlso) {
  std::string summary = program.summary;
  summary.front() = static_cast<char>(std::tolower(summary.front()));
  std::string text = fmt::format(".TH {} 1 \"\" \"Weft {}\" \"User Commands\"\n"
                                 ".nh\n.ad l\n"
                                 ".SH NAME\n{} \\- {}\n"
                                 ".SH SYNOPSIS\n{}\n"
                                 ".SH OPTIONS\n{}",
                                 escaped(capitals(program.name)), WEFT_VERSION,
                                 escaped(program.name), escaped(summary),
                                 escaped(program.usage), optionsOf(program));
  text += footerOf(program, /*hasSections=*/true);
  if (!program.commands.empty())
    text += ".SH COMMANDS\n";
  for (const Command &command : program.commands)
    text += fmt::format(".SS \"{}\"\n{}.\n{}{}", escaped(command.usage),
                        escaped(command.summary), optionsOf(command),
                        footerOf(command, /*hasSections=*/false));
  return text + fmt::format(".SH SEE ALSO\n.BR {} (1)\n", escaped(seeAlso));
}

} // namespace weft::share
