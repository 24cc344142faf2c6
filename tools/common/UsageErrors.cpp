#include "tools/common/UsageErrors.h"

#include "tools/common/CommandLine.h"
#include "tools/common/Spelling.h"

#include <fmt/format.h>

namespace weft::cli {

using Words = std::vector<std::string>;

static Words flagsOf(const CLI::App &command) {
  Words flags;
  for (const CLI::Option *option : command.get_options())
    if (!option->get_positional())
      flags.push_back(option->get_name());
  return flags;
}

/// As in "--epochs E: Epochs in all (1)".
static std::string helpOf(const CLI::Option &option) {
  std::string description = option.get_description();
  std::ranges::replace(description, '\n', ' ');
  return fmt::format("{}: {}", synopsisOf(option), description);
}

static std::string explainExtra(const std::string &word,
                                const CLI::App &command) {
  std::string name = fullName(command);
  if (!word.starts_with('-'))
    return fmt::format("`{}` has no place for \"{}\"; put its flag before a "
                       "value, and a pattern such as 'part-*' in quotes\n"
                       "Usage: {}",
                       name, word, usageOf(command));
  std::string flag = word.substr(0, word.find('='));
  std::optional<std::string> meant = closest(flag, flagsOf(command));
  return fmt::format("`{}` has no flag {}; {}", name, flag,
                     meant ? fmt::format("did you mean {}?", *meant)
                     : &chosenCommand(command) == &command
                         ? fmt::format("`{} --help` lists its flags", name)
                         : "a command's flags go after the command");
}

/// CLI11's messages begin with the name of the option.
static const CLI::Option *subjectOf(const CLI::ParseError &error,
                                    const CLI::App &command) {
  std::string message = error.what();
  return command.get_option_no_throw(
      message.substr(0, message.find_first_of(": ")));
}

template <typename Kind> static bool is(const CLI::ParseError &error) {
  return dynamic_cast<const Kind *>(&error) != nullptr;
}

std::string explain(const CLI::ParseError &error, const CLI::App &program) {
  if (is<CLI::ValidationError>(error))
    return error.what();
  // A misspelt flag is the likely cause of whatever else is missing.
  const CLI::App &command = chosenCommand(program);
  for (const CLI::App *level : {&program, &command})
    for (const std::string &word : level->remaining())
      if (word != "--")
        return explainExtra(word, *level);

  if (is<CLI::RequiresError>(error))
    return fmt::format("{}; give both, or neither", error.what());
  if (is<CLI::ExcludesError>(error))
    return fmt::format("{}; give only one of them", error.what());
  const CLI::Option *option = subjectOf(error, command);
  if (option && is<CLI::RequiredError>(error))
    return fmt::format("`{}` needs {}\nUsage: {}", fullName(command),
                       helpOf(*option), usageOf(command));
  if (!option || !is<CLI::ArgumentMismatch>(error))
    return error.what();
  if (option->count() > 1 &&
      option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw)
    return fmt::format("{} is given {} times; give it once", option->get_name(),
                       option->count());
  return fmt::format("{} has no value; write {}", option->get_name(),
                     helpOf(*option));
}

void requireCommand(const CLI::App &program, const std::string &word) {
  for (const CLI::App *command : program.get_subcommands(/*filter=*/nullptr))
    if (command->get_name() == word)
      return;
  Words names, known = flagsOf(program);
  for (const CLI::App *command : visibleCommands(program))
    known.push_back(names.emplace_back(command->get_name()));
  std::optional<std::string> meant = closest(word, known);
  throw UsageError(fmt::format(
      "`{}` has no command \"{}\"; {}", program.get_name(), word,
      meant ? fmt::format("did you mean {}?", *meant)
            : fmt::format("the commands are {}", fmt::join(names, ", "))));
}

} // namespace weft::cli
