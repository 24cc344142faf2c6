#include "tools/common/CommandLine.h"

#include "tools/common/UsageErrors.h"

namespace weft::cli {
namespace {

/// Shows an option as its name and value alone: usage lines say the rest.
class HelpFormatter : public CLI::Formatter {
public:
  std::string make_option_name(const CLI::Option *option,
                               bool isPositional) const override {
    return isPositional ? synopsisOf(*option)
                        : Formatter::make_option_name(option, isPositional);
  }
  std::string make_option_opts(const CLI::Option *option) const override {
    if (option->get_positional() || option->get_type_name().empty())
      return "";
    return " " + option->get_type_name();
  }
  std::string make_usage(const CLI::App *app, std::string) const override {
    return "Usage: " + usageOf(*app) + '\n';
  }
};

} // namespace

void defineProgram(CLI::App &program, const std::string &name,
                   const std::string &description) {
  program.name(name)->description(description);
  auto formatter = std::make_shared<HelpFormatter>();
  formatter->column_width(26);
  formatter->label("Positionals", "Arguments");
  program.formatter(formatter);
  program.set_help_flag("-h,--help", "Show this help");
  program.set_version_flag("--version", name + " " WEFT_VERSION,
                           "Show the version");
}

std::vector<const CLI::App *> visibleCommands(const CLI::App &program) {
  return program.get_subcommands(
      [](const CLI::App *command) { return !command->get_group().empty(); });
}

std::string fullName(const CLI::App &command) {
  const CLI::App *program = command.get_parent();
  return (program ? program->get_name() + ' ' : "") + command.get_name();
}

std::string synopsisOf(const CLI::Option &option) {
  std::string value = option.get_type_name();
  if (value.empty())
    return option.get_name();
  return option.get_positional() ? value : option.get_name() + ' ' + value;
}

std::string usageOf(const CLI::App &command) {
  std::string arguments = visibleCommands(command).empty() ? "" : " COMMAND";
  std::string flags, rest;
  for (const CLI::Option *option : command.get_options()) {
    std::string synopsis = synopsisOf(*option);
    if (option->get_required())
      (option->get_positional() ? arguments : flags) += ' ' + synopsis;
    else if (option->get_positional() && synopsis.starts_with("-- "))
      rest = ' ' + synopsis;
    else if (option->get_positional())
      arguments += " [" + synopsis + ']';
  }
  return fullName(command) + arguments + flags + " [OPTIONS]" + rest;
}

bool parseCommandLine(CLI::App &program, int argc, char **argv) {
  try {
    program.parse(argc, argv);
    return true;
  } catch (const CLI::Success &request) {
    program.exit(request);
    return false;
  } catch (const CLI::ParseError &error) {
    throw UsageError(explain(error, program));
  }
}

const CLI::App &chosenCommand(const CLI::App &program) {
  std::vector<CLI::App *> chosen = program.get_subcommands();
  return chosen.empty() ? program : *chosen.front();
}

std::vector<Argument> argumentsOf(const CLI::App &program) {
  std::vector<Argument> arguments;
  for (const CLI::Option *option : chosenCommand(program).get_options())
    for (const std::string &value : option->results())
      arguments.push_back({option->get_name(), value});
  return arguments;
}

} // namespace weft::cli
