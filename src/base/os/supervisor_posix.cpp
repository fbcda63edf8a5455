#include "base/os/supervisor_posix.h"

#include <array>
#include <charconv>
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// A fork of a process with threads may not allocate, so all of this is plain system calls.
namespace rwheel::base::posix {
namespace {

/// Locks and pipes must not outlive the process that opened them.
void close_all_files() {
    if (::close_range(0, ~0U, 0) != 0) {
        for (int file = 0, count = ::getdtablesize(); file < count; ++file) {
            ::close(file);
        }
    }
}

/// False once there is none.
bool kill_children() {
    std::array<char, 4096> list{};
    const int file = ::open("/proc/thread-self/children", O_RDONLY);
    const ssize_t length = ::read(file, list.data(), list.size());
    ::close(file);
    for (const char *at = list.data(), *end = at + length; at < end; ++at) {
        pid_t child = 0;
        at = std::from_chars(at, end, child).ptr;
        // A number without a space after it was cut short.
        if (at < end && child > 0) {
            ::kill(child, SIGKILL);
        }
    }
    return length > 0;
}

[[noreturn]] void end_as(int status) {
    if (WIFSIGNALED(status)) {
        const rlimit no_core{0, 0};
        ::setrlimit(RLIMIT_CORE, &no_core);
        std::signal(WTERMSIG(status), SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        ::kill(::getpid(), WTERMSIG(status));
    }
    ::_exit(WEXITSTATUS(status));
}

} // namespace

void continue_under_supervisor() {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    ::sigprocmask(SIG_BLOCK, &awaited, &before);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    const pid_t child = ::_Fork();
    if (child <= 0) {
        ::setpgid(0, 0);
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::sigprocmask(SIG_SETMASK, &before, nullptr);
        return;
    }
    close_all_files();
    int status = 0;
    while (::waitpid(child, &status, WNOHANG) == 0) {
        if (::sigwaitinfo(&awaited, nullptr) == SIGTERM) {
            ::kill(child, SIGKILL);
        }
    }
    ::kill(-child, SIGKILL);
    // A process stuck in a driver may never die, so the wait is bounded.
    for (int tries = 0; tries < 500 && kill_children(); ++tries) {
        ::usleep(1000);
        while (::waitpid(-1, nullptr, WNOHANG) > 0) {
        }
    }
    end_as(status);
}

} // namespace rwheel::base::posix
