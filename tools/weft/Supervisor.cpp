// A process that is killed cannot clean up. So the one that the user started
// only passes signals to a child, the keeper, which outlives it. The keeper
// starts the job's processes, and adopts their orphans.

#include "tools/weft/Supervisor.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "tools/weft/Relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <functional>

namespace weft::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = Process::Kind;

/// The first to end may only have noticed a peer's trouble, which that peer is
/// about to explain.
constexpr auto kTimeToExplain = 1s;
constexpr auto kTimeForServers = 5s;
/// Between SIGTERM and SIGKILL. mpirun takes 2 s to stop its ranks.
constexpr auto kTimeToStop = 3s;
/// The same for a job that is sound, and may write a checkpoint first.
constexpr auto kTimeToSave = 30s;
/// Shells report a signal as this plus its number.
constexpr int kSignalBase = 128;
constexpr int kAddWorker = SIGUSR1;

template <typename T> T checked(T result, const char *what) {
  if (result < 0)
    fail(ErrorCode::Io, "cannot {}: {}", what, std::strerror(errno));
  return result;
}

/// Forks a child that gets `signal` when this process dies.
pid_t forkDependent(int signal) {
  pid_t parent = getpid();
  pid_t child = checked(fork(), "start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, signal);
    if (getppid() != parent)
      _exit(EXIT_FAILURE);
  }
  return child;
}

[[noreturn]] void dieBy(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  _exit(kSignalBase + signal);
}

struct Child {
  const Process &process;
  pid_t id;
  Relay errors;
  /// As `waitpid` gives it, once the child has ended.
  std::optional<int> status;

  int exitCode() const {
    return WIFSIGNALED(*status) ? kSignalBase + WTERMSIG(*status)
                                : WEXITSTATUS(*status);
  }

  std::string describeFailure() const {
    if (WIFSIGNALED(*status))
      return fmt::format("{} was killed by signal {} ({})", process.name,
                         WTERMSIG(*status), strsignal(WTERMSIG(*status)));
    std::string text =
        fmt::format("{} ended with status {}", process.name, exitCode());
    std::string_view cause = errors.explanation();
    if (cause.starts_with(kErrorLabel)) {
      cause.remove_prefix(kErrorLabel.size());
      // It names the worker already.
      if (process.kind == Kind::Launcher)
        return std::string(cause);
    }
    return cause.empty() ? text : fmt::format("{}: {}", text, cause);
  }
};

[[noreturn]] void becomeProcess(const Process &process, int errors) {
  dup2(errors, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  // mpirun would take Ctrl-C and the keeper's signal as two, and at a second it
  // skips its own cleaning up.
  if (process.kind == Kind::Launcher)
    setpgid(0, 0);
  for (const auto &[name, value] : process.variables)
    setenv(name.c_str(), value.c_str(), /*replace=*/1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  execute(process.command);
  say(fmt::format("cannot run {}: {}\n", process.command.front(),
                  std::strerror(errno)));
  _exit(EXIT_FAILURE);
}

/// Kills each child, and then the orphans that this leaves, until none is left.
void killDescendants() {
  for (bool found = true; std::exchange(found, false);) {
    std::error_code ignored;
    for (const auto &entry :
         std::filesystem::directory_iterator("/proc", ignored)) {
      pid_t id = std::atoi(entry.path().filename().c_str());
      // Only a child can be waited for.
      pid_t ended = id > 0 ? waitpid(id, nullptr, WNOHANG) : -1;
      if (ended == 0 && kill(id, SIGKILL) == 0)
        ended = waitpid(id, nullptr, 0);
      found |= ended > 0;
    }
  }
}

struct Failure {
  std::string message;
  int exitCode;
  int lostWorkers;
};

/// One run of a job's processes.
class Attempt {
public:
  /// `blocked` holds SIGCHLD, and the signals that stop the job or add to it.
  Attempt(const sigset_t &blocked, bool mayGrow)
      : signals(checked(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK),
                        "wait for signals")),
        mayGrow(mayGrow) {}
  Attempt(const Attempt &) = delete;
  ~Attempt() { killDescendants(); }

  /// If the job is interrupted, this process ends by that signal.
  std::optional<Failure> run(const std::vector<Process> &processes) {
    for (const Process &process : processes)
      start(process);
    watchUntil([&] {
      return interruption || firstFailure || grows || workersEnded();
    });
    if (firstFailure || !grows)
      watchUntil([&] { return interruption || allEnded(); },
                 Clock::now() +
                     (firstFailure ? kTimeToExplain : kTimeForServers));
    const Child *failed = firstFailure;
    int lost = failed ? countLost(*failed) : 0;
    bool isCutShort = interruption || grows;
    stopAll(isCutShort && !failed ? kTimeToSave : kTimeToStop);

    if (interruption)
      dieBy(*interruption);
    if (!failed)
      return std::nullopt;
    return Failure{failed->describeFailure(), failed->exitCode(), lost};
  }

  /// Whether it was stopped to make room for another worker.
  bool wantsWorker() const { return grows; }

private:
  /// Those that were killed, but not by SIGTERM, which workers pass on to all.
  /// If there are none, the failure is still one worker's: its own, or that of
  /// a frozen one.
  int countLost(const Child &failed) const {
    auto killed = [&](Kind kind) {
      return std::ranges::count_if(children, [&](const Child &child) {
        return child.process.kind == kind && child.status &&
               WIFSIGNALED(*child.status) && WTERMSIG(*child.status) != SIGTERM;
      });
    };
    Kind kind = failed.process.kind;
    bool blamesWorker = (kind == Kind::Worker || kind == Kind::Launcher) &&
                        killed(Kind::Server) == 0;
    return std::max(static_cast<int>(killed(Kind::Worker)),
                    blamesWorker ? 1 : 0);
  }

  void start(const Process &process) {
    std::array<int, 2> ends;
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    FileDescriptor readEnd(ends[0]), writeEnd(ends[1]);
    bool launches = process.kind == Kind::Launcher;
    pid_t id = forkDependent(launches ? SIGTERM : SIGKILL);
    if (id == 0)
      becomeProcess(process, writeEnd.get());
    std::string prefix = launches ? "" : fmt::format("[{}] ", process.name);
    children.push_back({process, id, Relay(std::move(readEnd), prefix)});
  }

  bool workersEnded() const {
    return std::ranges::all_of(children, [](const Child &child) {
      return child.status || child.process.kind == Kind::Server;
    });
  }

  bool allEnded() const {
    return std::ranges::all_of(
        children, [](const Child &child) { return child.status.has_value(); });
  }

  void watchUntil(const std::function<bool()> &done,
                  std::optional<Clock::time_point> deadline = std::nullopt) {
    while (!done()) {
      int milliseconds = -1;
      if (deadline) {
        milliseconds = static_cast<int>((*deadline - Clock::now()) / 1ms);
        if (milliseconds <= 0)
          return;
      }
      std::vector<pollfd> sources;
      for (const Child &child : children)
        sources.push_back({child.errors.source(), POLLIN});
      sources.push_back({signals.get(), POLLIN});
      poll(sources.data(), sources.size(), milliseconds);
      for (std::size_t i = 0; i < children.size(); ++i)
        if (sources[i].revents != 0)
          children[i].errors.copySome();
      takeSignals();
    }
  }

  void takeSignals() {
    signalfd_siginfo signal;
    while (read(signals.get(), &signal, sizeof signal) > 0) {
      if (signal.ssi_signo == kAddWorker) {
        grows |= mayGrow && !workersEnded();
        continue;
      }
      if (signal.ssi_signo != SIGCHLD) {
        interruption = interruption.value_or(signal.ssi_signo);
        continue;
      }
      // One signal may stand for several children, and names the first.
      reap(static_cast<pid_t>(signal.ssi_pid));
      while (reap(-1)) {
      }
    }
  }

  bool reap(pid_t which) {
    int status = 0;
    pid_t id = waitpid(which, &status, WNOHANG);
    auto child = std::ranges::find(children, id, &Child::id);
    if (child != children.end() && !child->status) {
      child->status = status;
      if (status != 0 && !firstFailure)
        firstFailure = &*child;
    }
    return id > 0;
  }

  void stopAll(Clock::duration grace) {
    for (const Child &child : children) {
      if (child.status)
        continue;
      kill(child.id, SIGTERM);
      kill(child.id, SIGCONT);
    }
    watchUntil([&] { return allEnded(); }, Clock::now() + grace);
    killDescendants();
    for (Child &child : children)
      child.errors.copyRest();
  }

  FileDescriptor signals;
  bool mayGrow, grows = false;
  std::vector<Child> children;
  const Child *firstFailure = nullptr;
  std::optional<int> interruption;
};

[[noreturn]] void keep(const Job &job, const sigset_t &signals) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::optional<Failure> first;
  for (int workers = job.maxWorkers, restarts = 0;;) {
    Attempt attempt(signals, /*mayGrow=*/workers < job.maxWorkers);
    std::optional<Failure> failure = attempt.run(job.processes(workers));
    if (!failure && !attempt.wantsWorker())
      _exit(EXIT_SUCCESS);
    if (!failure) {
      say(fmt::format("note: going on with {} workers\n", ++workers));
      continue;
    }
    first = first.value_or(*failure);
    if (job.maxRestarts == 0) {
      say(fmt::format("{}{}\n", kErrorLabel, first->message));
      _exit(first->exitCode);
    }
    if (restarts == job.maxRestarts) {
      say(fmt::format("warning: {}\n{}{}\n", failure->message, kErrorLabel,
                      outOfRestarts(restarts, first->message)));
      _exit(first->exitCode);
    }
    workers = std::max(workers - failure->lostWorkers, job.minWorkers);
    say(fmt::format("warning: restart {} of {}, with {} worker{}: {}\n",
                    ++restarts, job.maxRestarts, workers,
                    workers == 1 ? "" : "s", failure->message));
  }
}

/// Blocks the signals that the keeper acts on, and returns them.
sigset_t blockSignals(const Job &job) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  if (job.minWorkers < job.maxWorkers)
    sigaddset(&signals, kAddWorker);
  // nohup and a shell's background jobs ignore these.
  for (int signal : {SIGHUP, SIGINT}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN)
      sigaddset(&signals, signal);
  }
  // If it is ignored, a child leaves no status.
  std::signal(SIGCHLD, SIG_DFL);

  sigset_t blocked = signals;
  sigaddset(&blocked, SIGPIPE);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  return signals;
}

} // namespace

void supervise(const Job &job) {
  sigset_t signals = blockSignals(job);
  pid_t keeper = forkDependent(SIGTERM);
  if (keeper == 0)
    keep(job, signals);

  int status = 0;
  while (waitpid(keeper, &status, WNOHANG) == 0) {
    int signal = sigwaitinfo(&signals, nullptr);
    if (signal > 0 && signal != SIGCHLD)
      kill(keeper, signal);
  }
  if (WIFSIGNALED(status))
    dieBy(WTERMSIG(status));
  _exit(WEXITSTATUS(status));
}

} // namespace weft::cli
