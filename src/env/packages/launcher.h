#pragma once

#include "base/fs/files.h"
#include "env/environment.h"
#include "spec/entry_point.h"

#include <string>
#include <string_view>

namespace rwheel::env {

/// A file for the scripts folder.
struct Script {
    std::string filename;
    std::string content;
};

/// Makes scripts that start one environment's interpreter.
class ScriptMaker {
public:
    explicit ScriptMaker(const Environment& environment);

    [[nodiscard]] Script entry_point(const spec::EntryPoint& entry) const;
    /// A wheel's own script, with this interpreter in place of its `#!python` line.
    [[nodiscard]] std::string with_interpreter(std::string_view script) const;

private:
    base::Path python_;
    bool relocatable_ = false;
};

/// `text` as one word of a POSIX shell.
std::string shell_quoted(std::string_view text);

/// The lines that make a script start `python` on this system. With `beside`, it is the program of that name in the
/// script's own folder.
std::string shebang_for(const base::Path& python, bool beside, bool gui, std::string_view arguments);
/// What this system needs to run Python `source` as the command `name`.
Script runnable_script(std::string_view name, std::string_view shebang, std::string_view source, bool gui);

} // namespace rwheel::env
