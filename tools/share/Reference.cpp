#include "tools/share/Reference.h"

#include "tools/common/CommandLine.h"

namespace weft::share {

/// As in any synopsis, "|" parts alternatives, a word in lower case stands for
/// itself, and one in capitals for a kind of value.
static Candidates candidatesFor(const std::string &value) {
  Candidates candidates;
  for (const std::string &choice : CLI::detail::split(value, '|')) {
    auto has = [&](const char *part) {
      return choice.find(part) != std::string::npos;
    };
    if (!choice.empty() && choice == CLI::detail::to_lower(choice))
      candidates.words.push_back(choice);
    else if (choice == "OUT" ||
             std::ranges::any_of(
                 std::array{"FILE", "MODEL", "SOURCE", "TRACE", ".npz"}, has))
      candidates.paths = Paths::Any;
    else if (choice == "DIR")
      candidates.paths = std::max(candidates.paths, Paths::Folders);
  }
  return candidates;
}

static Option describe(const CLI::Option &option) {
  std::vector<std::string> names;
  for (const std::string &letter : option.get_snames())
    names.push_back("-" + letter);
  for (const std::string &name : option.get_lnames())
    names.push_back("--" + name);
  std::string value =
      names.empty() ? cli::synopsisOf(option) : option.get_type_name();
  return {.names = names,
          .value = value,
          .help = replaced(option.get_description(), "\n", " "),
          .group = option.get_group(),
          .candidates = candidatesFor(value),
          .repeats = option.get_multi_option_policy() ==
                     CLI::MultiOptionPolicy::TakeAll};
}

Command describe(const CLI::App &app) {
  Command command{.name = app.get_name(),
                  .summary = app.get_description(),
                  .usage = cli::usageOf(app),
                  .footer = app.get_footer()};
  for (const CLI::Option *option : app.get_options())
    if (!option->get_group().empty())
      (option->get_positional() ? command.arguments : command.flags)
          .push_back(describe(*option));
  for (const CLI::App *each : cli::visibleCommands(app))
    command.commands.push_back(describe(*each));
  return command;
}

std::string replaced(std::string text, const std::string &from,
                     const std::string &to) {
  return CLI::detail::find_and_replace(std::move(text), from, to);
}

} // namespace weft::share
