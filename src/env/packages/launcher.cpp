#include "env/packages/launcher.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "env/venv/venv_config.h"

namespace rwheel::env {

ScriptMaker::ScriptMaker(const Environment& environment) : python_(environment.interpreter.executable) {
    const auto config =
        environment.kind == Environment::Kind::Venv ? VenvConfig::read(environment.root()) : std::nullopt;
    relocatable_ = config && config->is_true("relocatable");
}

Script ScriptMaker::entry_point(const spec::EntryPoint& entry) const {
    const std::string source = fmt::format("import sys\n"
                                           "\n"
                                           "from {} import {}\n"
                                           "\n"
                                           "if __name__ == \"__main__\":\n"
                                           "    if sys.argv[0].endswith(\".exe\"):\n"
                                           "        sys.argv[0] = sys.argv[0][:-4]\n"
                                           "    sys.exit({}())\n",
                                           entry.module, base::split(entry.attribute, '.').front(), entry.attribute);
    return runnable_script(entry.name, shebang_for(python_, relocatable_, entry.gui, ""), source, entry.gui);
}

std::string ScriptMaker::with_interpreter(std::string_view script) const {
    const auto [first_line, rest] = base::split_once(script, '\n').value_or(std::pair{script, ""});
    const auto words = base::split_once(base::trim(first_line), ' ');
    const std::string_view arguments = words ? base::trim(words->second) : "";
    return shebang_for(python_, relocatable_, first_line.starts_with("#!pythonw"), arguments).append(rest);
}

std::string shell_quoted(std::string_view text) {
    return fmt::format("'{}'", base::replace_all(text, "'", "'\"'\"'"));
}

} // namespace rwheel::env
