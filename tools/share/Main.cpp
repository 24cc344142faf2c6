// weft-share DIR: writes the man pages and shell completion, as in /usr/share.
#include "runtime/Files.h"
#include "tools/share/Reference.h"
#include "tools/weft-run/Flags.h"
#include "tools/weft/CommandLine.h"

namespace fs = std::filesystem;
using namespace weft;

static void writeAll(const fs::path &share, const CLI::App &app,
                     const std::string &seeAlso) {
  auto write = [&](const std::string &name, const std::string &text) {
    fs::create_directories((share / name).parent_path());
    writeFile(share / name, text);
  };
  share::Command program = share::describe(app);
  const std::string &name = program.name;
  write("man/man1/" + name + ".1", share::manPage(program, seeAlso));
  write("bash-completion/completions/" + name, share::bashCompletion(program));
  write("fish/vendor_completions.d/" + name + ".fish",
        share::fishCompletion(program));
  write("zsh/vendor-completions/_" + name, share::zshCompletion(program));
}

int main(int argc, char **argv) {
  return runMain("weft-share", [&] {
    if (argc != 2)
      fail(ErrorCode::InvalidArgument, "give the folder to write in");
    CLI::App weft, runner;
    cli::Invocation invocation;
    cli::defineWeft(weft, invocation);
    writeAll(argv[1], weft, /*seeAlso=*/"weft-run");
    cli::RunnerOptions options;
    cli::defineRunner(runner, options);
    writeAll(argv[1], runner, /*seeAlso=*/"weft");
  });
}
