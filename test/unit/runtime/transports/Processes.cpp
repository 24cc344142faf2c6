#include "test/unit/runtime/transports/Processes.h"

#include "runtime/Files.h"

#include <arpa/inet.h>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weft::test {

ReservedPort::ReservedPort()
    : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  sockaddr_in own{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof own;
  EXPECT_EQ(bind(socket, reinterpret_cast<sockaddr *>(&own), length), 0);
  getsockname(socket, reinterpret_cast<sockaddr *>(&own), &length);
  text = "localhost:" + std::to_string(ntohs(own.sin_port));
}

ReservedPort::~ReservedPort() { close(socket); }

Process::Process(std::vector<std::string> command) {
  std::vector<char *> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string &word : command)
    arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO,
                                   (folder / "output").c_str(),
                                   O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  int error = posix_spawnp(&id, arguments[0], &files, nullptr, arguments.data(),
                           environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), command[0]);
}

Process::~Process() {
  if (exitStatus)
    return;
  // Unlike SIGKILL, this lets mpirun take its ranks with it.
  kill(id, SIGTERM);
  kill(id, SIGCONT);
  status();
}

int Process::status() {
  if (int raw = 0; !exitStatus && waitpid(id, &raw, 0) == id)
    exitStatus = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  return exitStatus.value();
}

std::string Process::output() {
  status();
  return readFile(folder / "output");
}

} // namespace weft::test
