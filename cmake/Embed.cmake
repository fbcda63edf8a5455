# Compiles a text file of the current folder into rwheel_<layer>, as
# `extern const std::string_view rwheel::<layer>::<symbol>`.
function(rwheel_embed layer file symbol)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp")
    file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include <string_view>
namespace rwheel::@layer@ {
static constexpr char bytes[] = {@bytes@};
extern const std::string_view @symbol@;
const std::string_view @symbol@{bytes, sizeof bytes};
}
]])
    target_sources(rwheel_${layer} PRIVATE "${output}")
endfunction()
