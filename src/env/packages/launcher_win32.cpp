#include "env/packages/launcher.h"

#include "base/little_endian.h"
#include "base/text/format.h"
#include "wheel/inflate.h"

#include <cstdint>

// launcher/stub_win32.cpp describes the file that this makes.
namespace rwheel::env {

extern const std::string_view console_launcher_stub;
extern const std::string_view gui_launcher_stub;

namespace {

/// A ZIP with one member, not compressed, and dated 1 January 1980.
std::string zip_of(std::string_view name, std::string_view content) {
    const auto two = [](std::size_t value) { return base::little_endian(value, 2); };
    const auto four = [](std::size_t value) { return base::little_endian(value, 4); };
    const auto zeros = [](std::size_t count) { return std::string(count, '\0'); };
    const std::uint32_t crc = wheel::update_crc(0, content);
    const std::string version = two(20);
    const std::string description = version + zeros(6) + two(0x21) + four(crc) + four(content.size()) +
                                    four(content.size()) + two(name.size()) + zeros(2);

    const std::string member = fmt::format("PK\3\4{}{}{}", description, name, content);
    const std::string directory = fmt::format("PK\1\2{}{}{}{}", version, description, zeros(14), name);
    return member + directory + "PK\5\6" + zeros(4) + two(1) + two(1) + four(directory.size()) + four(member.size()) +
           zeros(2);
}

} // namespace

std::string shebang_for(const base::Path& python, bool beside, bool gui, std::string_view arguments) {
    base::Path program = python;
    if (base::Path windowless = python.parent_path() / "pythonw.exe"; gui && base::is_file(windowless)) {
        program = std::move(windowless);
    }
    return fmt::format("#!\"{}\"{}{}\n", base::to_text(beside ? "<launcher_dir>" / program.filename() : program),
                       arguments.empty() ? "" : " ", arguments);
}

Script runnable_script(std::string_view name, std::string_view shebang, std::string_view source, bool gui) {
    const std::string_view stub = gui ? gui_launcher_stub : console_launcher_stub;
    return {fmt::format("{}.exe", name), fmt::format("{}{}{}{}", stub, '\0', shebang, zip_of("__main__.py", source))};
}

} // namespace rwheel::env
