#include "cli/invocation.h"

#include "base/os/console.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/product.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/shim/pip_shim.h"

namespace rwheel::cli {
namespace {

/// What the shim claims to be without a real uv: the release whose flags it follows.
constexpr std::string_view followed_uv = "uv 0.14.0";

std::optional<base::Path> find_real_uv(const Invocation& invocation) {
    return invocation.uv ? invocation.uv->original() : ops::find_uv_for(base::to_path(invocation.python));
}

} // namespace

Invocation Invocation::from(std::vector<std::string> words) {
    if (words.size() >= 3 && words[0] == ops::shim_command) {
        const Dialect tool = words[1] == "pip" ? Dialect::Pip : words[1] == "uv" ? Dialect::Uv : Dialect::Native;
        Invocation invocation{.tool = tool, .python = words[2], .words = {words.begin() + 3, words.end()}};
        const std::string told = base::variable(ops::shim_path_variable).value_or("");
        base::unset_variable(ops::shim_path_variable);
        for (const std::string_view folder : base::split(told, base::path_list_separator())) {
            if (!folder.empty()) {
                invocation.python_path.push_back(base::absolute_path(base::to_path(folder)));
            }
        }
        return invocation;
    }
    auto uv = ops::UvShim::at(base::current_executable());
    return {.tool = uv ? Dialect::Uv : Dialect::Native, .uv = std::move(uv), .words = std::move(words)};
}

std::string Invocation::version_text(const std::function<env::Environment()>& environment) const {
    std::string own = fmt::format("rwheel {}", base::product_version());
    if (tool == Dialect::Native) {
        return own;
    }
    if (tool == Dialect::Pip) {
        return fmt::format("{} via {}", ops::pip_version_text(environment()), own);
    }
    const auto program = find_real_uv(*this);
    const std::string text = program ? ops::version_text_of(*program) : std::string(followed_uv);
    return text.ends_with(own) ? text : fmt::format("{} via {}", text, own);
}

void Invocation::pass_on(bool without_sync) const {
    base::Command command = real_command();
    if (without_sync) {
        command.variables["UV_NO_SYNC"] = "1";
    }
    return_to_start();
    base::run_in_place(command);
}

void Invocation::return_to_start() const {
    if (!start.empty()) {
        base::set_current_directory(start);
    }
}

base::Command Invocation::real_command() const {
    if (tool == Dialect::Pip) {
        return ops::real_pip(base::to_path(python), words);
    }
    base::Command command{real_uv(), words};
    // As `python -m uv` does, so that uv takes the environment of that Python.
    if (!python.empty()) {
        command.variables["UV_INTERNAL__PARENT_INTERPRETER"] = python;
    }
    return command;
}

bool Invocation::has_real_tool() const {
    return tool == Dialect::Pip ? ops::has_real_pip(base::to_path(python)) : tool == Dialect::Uv && find_real_uv(*this);
}

base::Path Invocation::real_uv() const {
    if (auto program = find_real_uv(*this)) {
        return std::move(*program);
    }
    throw base::bad_input(fmt::format("`uv {}` needs the real uv, which is not installed", base::join(words, " ")),
                          "run `pip install uv` first");
}

int run_real_tool(const base::Command& command) {
    const base::Outcome outcome = base::run(command);
    base::write_to(base::Stream::Output, outcome.output);
    base::write_to(base::Stream::Errors, outcome.errors);
    return outcome.succeeded() ? 0 : std::max(outcome.exit_code, 1);
}

} // namespace rwheel::cli
