#pragma once

#include "base/os/process.h"
#include "base/os/support_win32.h"

#include <array>

namespace rwheel::base::win32 {

/// `argument` as it must be written on a command line to reach the program unchanged.
std::wstring quote_argument(std::wstring_view argument);

/// A process in a job of its own, which is ended whole, even by our death, unless the process ends by itself.
class Child {
public:
    enum class Place {
        Background, ///< Out of reach of Ctrl-C, and with no window or crash dialog.
        Foreground, ///< What it starts is no part of its job.
        Detached,   ///< With no console of ours, and left to run on.
    };

    /// `streams` are its standard input, output and errors, and the only handles that it inherits.
    Child(const Command& command, std::array<HANDLE, 3> streams, Place place);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// Its exit code, if it ends within that time.
    std::optional<DWORD> wait(DWORD milliseconds);
    /// Of its whole job.
    [[nodiscard]] std::chrono::milliseconds processor_time() const;

private:
    void limit_job(DWORD limits) const;

    bool ends_descendants_;
    Handle job_;
    Handle process_;
};

} // namespace rwheel::base::win32
